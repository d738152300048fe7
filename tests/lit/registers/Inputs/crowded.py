"""Writes kernels whose register pressure depends on their order, or cannot be helped. Usage: crowded.py SHAPE SIZE"""

import sys


def kernel(body):
    lines = "\n".join(body)
    return f"""target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @crowded(ptr addrspace(1) noalias %in, ptr addrspace(1) noalias %out, i32 %n) #0 {{
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr [4096 x i32], ptr addrspace(1) %in, i32 %id
  %to = getelementptr [4096 x i32], ptr addrspace(1) %out, i32 %id
{lines}
  ret void
}}
attributes #0 = {{ "amdgpu-flat-work-group-size"="64,64" }}"""


def load(name, index, base="%from"):
    return [
        f"{name}.at = getelementptr i32, ptr addrspace(1) {base}, i32 {2 * index}",
        f"{name} = load i32, ptr addrspace(1) {name}.at",
    ]


def store(name, index):
    return [
        f"{name}.to = getelementptr i32, ptr addrspace(1) %to, i32 {2 * index}",
        f"store i32 {name}, ptr addrspace(1) {name}.to",
    ]


def loads_first(size):
    """All loads, then a sum that needs them one at a time."""
    body = [line for i in range(size) for line in load(f"%x{i}", i)] + ["%s0 = add i32 %id, 1"]
    for i in range(size):
        body += [f"%m{i} = mul i32 %s{i}, %x{i}", f"%s{i + 1} = xor i32 %m{i}, %id"]
    return body + store(f"%s{size}", 0)


def tiles(size):
    """A product of tiles with the long dimension innermost, and a barrier behind it."""
    depth = 4 * size
    body = [line for m in range(size) for k in range(depth) for line in load(f"%a{m}.{k}", m * depth + k)]
    body += [line for n in range(size) for k in range(depth) for line in load(f"%b{n}.{k}", (size + n) * depth + k)]
    cells = [(m, n) for m in range(size) for n in range(size)]
    for m, n in cells:
        body.append(f"%c{m}.{n}.0 = add i32 %id, {m * size + n}")
        for k in range(depth):
            body.append(f"%p{m}.{n}.{k} = mul i32 %a{m}.{k}, %b{n}.{k}")
            body.append(f"%c{m}.{n}.{k + 1} = xor i32 %c{m}.{n}.{k}, %p{m}.{n}.{k}")
    body += ['fence syncscope("workgroup") release', "call void @llvm.amdgcn.s.barrier()"]
    return body + [line for m, n in cells for line in store(f"%c{m}.{n}.{depth}", m * size + n)]


def accumulators(size):
    """Vectors that start at zero and go round a loop that may not run."""
    body = ["%rounds = and i32 %n, 3", "%idle = icmp eq i32 %rounds, 0", "br i1 %idle, label %done, label %loop"]
    body += ["loop:", "%i = phi i32 [0, %entry], [%next, %loop]"]
    body += [f"%a{i} = phi <4 x i32> [zeroinitializer, %entry], [%b{i}, %loop]" for i in range(size)]
    body += ["%x = load volatile <4 x i32>, ptr addrspace(1) %from"]
    body += [f"%b{i} = add <4 x i32> %a{i}, {f'%b{i - 1}' if i else '%x'}" for i in range(size)]
    body += ["%next = add i32 %i, 1", "%more = icmp ult i32 %next, %rounds", "br i1 %more, label %loop, label %done"]
    body += ["done:"] + [f"%r{i} = phi <4 x i32> [zeroinitializer, %entry], [%b{i}, %loop]" for i in range(size)]
    for i in range(size):
        body.append(f"%to{i} = getelementptr <4 x i32>, ptr addrspace(1) %to, i32 {i}")
        body.append(f"store <4 x i32> %r{i}, ptr addrspace(1) %to{i}")
    return body


def scalars(size):
    """Uniform values that are all needed twice."""
    body = ["%u0 = add i32 %n, 1"] + [f"%u{i + 1} = mul i32 %u{i}, %u{i // 2}" for i in range(size)]
    body += [f"%s0 = xor i32 %id, %u{size}"]
    body += [f"%s{i + 1} = mul i32 %s{i}, %u{size - 1 - i}" for i in range(size)]
    return body + store(f"%s{size}", 0)


def constants(size):
    """A chain of exits that uses each of its constants twice, far apart."""
    body = load("%s0", 0)
    for i in range(2 * size):
        body += [f"%m{i} = mul i32 %s{i}, {2 * (i % size) + 1001}", f"%s{i + 1} = xor i32 %m{i}, %id"]
        body += [f"%c{i} = icmp eq i32 %s{i + 1}, 7", f"br i1 %c{i}, label %done, label %b{i}", f"b{i}:"]
    return body + store(f"%s{2 * size}", 0) + ["br label %done", "done:"]


shapes = {shape.__name__: shape for shape in (loads_first, tiles, accumulators, scalars, constants)}
print(kernel(shapes[sys.argv[1]](int(sys.argv[2]))))
