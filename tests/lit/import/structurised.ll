; IR that LLVM has annotated for its own instruction selection computes what the plain IR does.
;
; DEFINE: %{annotate} = llc -mtriple=amdgcn-amd-amdhsa -stop-after=si-annotate-control-flow %s -o -
; DEFINE: %{only-ir} = sed -n '/^--- |/,/^\.\.\./s/^  //p'
; RUN: %{annotate} -mcpu=gfx900 | %{only-ir} > %t.ll
; RUN: FileCheck %s < %t.ll
; RUN: swellc -mcpu=gfx900 -verify-machineinstrs -filetype=hsaco %t.ll -o %t && swell-check %s --code-object=%t
; RUN: %{annotate} -mcpu=gfx1100 | %{only-ir} > %t.ll
; RUN: swellc -mcpu=gfx1100 -verify-machineinstrs -filetype=hsaco %t.ll -o %t && swell-check %s --code-object=%t
; CHECK-DAG: call {{.*}} @llvm.amdgcn.if.i64
; CHECK-DAG: call {{.*}} @llvm.amdgcn.else
; CHECK-DAG: call {{.*}} @llvm.amdgcn.if.break
; CHECK-DAG: call {{.*}} @llvm.amdgcn.loop
; CHECK-DAG: call {{.*}} @llvm.amdgcn.end.cf
;
; A mask from elsewhere turns its lanes on.
; RUN: echo 'define void @f(i64 inreg %%m) { call void @llvm.amdgcn.end.cf(i64 %%m) ret void }' \
; RUN:   | swellc -mcpu=gfx900 | FileCheck %s --check-prefix=FOREIGN
; FOREIGN: s_or_b64
; FOREIGN: s_mov_b64 exec

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %salt) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %to = getelementptr [2 x i32], ptr addrspace(1) %out, i32 %id
  %other = getelementptr i32, ptr addrspace(1) %to, i32 1
  %rounds = urem i32 %id, 7
  br label %loop
loop:
  %round = phi i32 [0, %entry], [%next, %latch]
  %mixed = add i32 %round, %id
  %odd = trunc i32 %mixed to i1
  br i1 %odd, label %then, label %else
then:
  %old = load i32, ptr addrspace(1) %to
  %sum = add i32 %old, %mixed
  store i32 %sum, ptr addrspace(1) %to
  %stops = icmp eq i32 %mixed, 41
  br i1 %stops, label %end, label %latch
else:
  %salted = xor i32 %round, %salt
  store volatile i32 %salted, ptr addrspace(1) %other
  br label %latch
latch:
  %next = add i32 %round, 1
  %more = icmp ult i32 %round, %rounds
  br i1 %more, label %loop, label %end
end:
  ret void
}
