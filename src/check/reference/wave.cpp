#include "check/reference/wave.h"

#include "check/reference/access.h"
#include "check/reference/addresses.h"
#include "check/reference/steering.h"

#include <llvm/Support/MathExtras.h>

#include <algorithm>

namespace swell::check {
namespace {

constexpr size_t deepestCalls = 64;
constexpr uint64_t stackStart = 0x1000;
constexpr uint64_t stackLimit = 0x4'0000;

} // namespace

Scalar Dispatch::pointerTo(const Object& object) {
  auto [entry, isNew] = objectNumbers.try_emplace({object.address, object.size}, objects.size());
  if (isNew && objects.size() > UINT16_MAX)
    undecided("too many objects");
  if (isNew)
    objects.push_back(object);
  return {.bits = object.address, .object = entry->second};
}

Wave::Wave(Dispatch& dispatch, const Function& kernel, unsigned firstItem, unsigned laneCount)
    : dispatch(dispatch), firstItem(firstItem), laneCount(laneCount), active{lowMask(laneCount)},
      entry(kernel.entry ? &*kernel.entry : nullptr), live{dispatch.input.liveLanes},
      frameLanes(dispatch.program.usesWholeWave ? dispatch.hardware.waveSize
                                                : llvm::alignTo(laneCount, entry ? 4 : 1)) {
  if (entry) {
    active = {entry->usesQuads ? emulator::wholeQuads(live.mask) : live.mask};
    helpers = {active.mask & ~live.mask};
  }
  enter(kernel, active);
  for (const Parameter& parameter : kernel.parameters) {
    Scalar pointer = dispatch.arguments;
    pointer.bits += parameter.offset;
    Scalar* first = out(parameter.value, 0);
    if (parameter.indirect)
      *first = pointer;
    else
      readFields(dispatch.outcome.memory, pointer.bits, parameter.fields, first);
    for (unsigned lane = 1; lane < frameLanes; ++lane) {
      if (parameter.perLane)
        readFields(dispatch.outcome.memory, pointer.bits + lane * parameter.bytes, parameter.fields,
                   out(parameter.value, lane));
      else
        std::copy_n(first, parameter.value.type.scalars(), out(parameter.value, lane));
    }
  }
}

void Wave::run() {
  while (state == State::Running) {
    Frame& frame = frames.back();
    if (!frame.block || frame.next == frame.block->operations.data() + frame.block->operations.size()) {
      frame.waiting.empty() ? leave() : startNextBlock();
      continue;
    }
    current = frame.next++;
    enabled = frame.yetToGo.mask ? frame.yetToGo : frame.lanes;
    active = current->flags.wholeWave ? Lanes{lowMask(frameLanes)} : enabled;
    ++dispatch.time;
    spend(1 + std::popcount(active.mask) * std::max(1u, current->result.type.count));
    current->semantics(*this, *current);
  }
}

void Wave::spend(uint64_t steps) {
  dispatch.outcome.steps += steps;
  if (dispatch.outcome.steps <= dispatch.stepLimit)
    return;
  dispatch.outcome.outOfSteps = true;
  undecided("it runs too long");
}

void Wave::decideInDoubt(const Scalar& value, std::string_view what) {
  if (value.doubt >= Doubt::Undef)
    undecided(what, value.doubt == Doubt::Poison ? " is poison" : " is undefined");
  if (dispatch.outcome.guess.empty())
    guess(concat(what, " is not fixed by the IR"));
}

uint64_t Wave::uniform(const Operation& operation, unsigned index) {
  uint64_t value = immediate(operation, index);
  for (unsigned lane : active)
    if (decide(*in(operation, index, lane), "a uniform operand") != value)
      undecided("an operand that must be uniform is not");
  return value;
}

void Wave::guess(std::string_view why) {
  if (!dispatch.outcome.guess.empty())
    return;
  dispatch.outcome.guess = why;
  dispatch.outcome.guessedAt = current;
}

void Wave::startNextBlock() {
  Frame& frame = frames.back();
  Waiting first = frame.waiting.back();
  frame.waiting.pop_back();
  frame.block = &frame.function->blocks[first.block];
  frame.next = frame.block->operations.data();
  frame.lanes = first.lanes;
  dispatch.outcome.reached[frame.function->firstBlock + first.block] = true;
}

void Wave::follow(unsigned index, Lanes lanes) {
  if (!lanes.mask)
    return;
  Frame& frame = frames.back();
  const Edge& edge = frame.block->edges[index];
  spend(edge.moves.size() * std::popcount(lanes.mask) / 2);
  for (unsigned lane : lanes) {
    inFlight.clear();
    for (const Move& move : edge.moves)
      inFlight.insert(inFlight.end(), in(move.from, lane), in(move.from, lane) + move.from.type.scalars());
    const Scalar* source = inFlight.data();
    for (const Move& move : edge.moves) {
      std::copy_n(source, move.to.type.scalars(), out(move.to, lane));
      source += move.to.type.scalars();
    }
  }
  auto place = std::ranges::lower_bound(frame.waiting, edge.rank, std::greater(), &Waiting::rank);
  if (place != frame.waiting.end() && place->rank == edge.rank)
    place->lanes.mask |= lanes.mask;
  else
    frame.waiting.insert(place, {edge.rank, edge.target, lanes});
}

void Wave::noteBranch(Lanes taken) {
  const Frame& frame = frames.back();
  Outcome& outcome = dispatch.outcome;
  uint32_t block = frame.function->firstBlock + (frame.block - frame.function->blocks.data());
  for (bool holds : {false, true}) {
    uint32_t side = 2 * block + holds;
    if (holds ? taken.mask != 0 : taken != active)
      outcome.sidesTaken[side] = true;
    else if (dispatch.input.invent && !outcome.sidesTaken[side] && !outcome.leads.contains(side))
      outcome.leads[side] = findPins(*this, frame, current->operands[0], holds);
  }
}

void Wave::enter(const Function& function, Lanes lanes) {
  if (!function.lacks.empty())
    undecided("the interpreter lacks ", function.lacks);
  if (function.blocks.empty()) {
    dispatch.outcome.lacksSymbol = true;
    undecided("it calls the undefined function ", function.name);
  }
  if (frames.size() == deepestCalls)
    undecided("calls nest too deeply");
  size_t size = size_t(function.frameSize) * frameLanes;
  spend(size / 4);
  uint64_t stackTop = frames.empty() ? stackStart : frames.back().stackTop;
  Frame& frame = frames.emplace_back();
  frame.function = &function;
  frame.values.resize(size);
  frame.caller = current;
  frame.waiting = {{0, 0, lanes}};
  frame.stackTop = stackTop;
  dispatch.outcome.callDepth = std::max(dispatch.outcome.callDepth, frames.size());
  values = frame.values.data();
}

void Wave::call(const Function& callee, const Operation& operation, Lanes lanes) {
  Frame& caller = frames.back();
  caller.yetToGo = {active.mask & ~lanes.mask};
  if (caller.yetToGo.mask)
    --caller.next;
  const Scalar* callerValues = values;
  enter(callee, lanes);
  for (size_t index = 0; index < callee.parameters.size(); ++index) {
    const Parameter& parameter = callee.parameters[index];
    const Operand& argument = operation.operands[index];
    Scalar copy = parameter.indirect ? allocate(parameter.bytes, 16) : Scalar();
    for (unsigned lane : lanes) {
      const Scalar* value = argument.constant ? in(argument, lane) : callerValues + indexOf(argument, lane);
      if (parameter.indirect)
        Access(*this, operation, lane).copy({copy, Space::Private}, {*value, argument.type.space}, parameter.bytes);
      std::copy_n(parameter.indirect ? &copy : value, argument.type.scalars(), out(parameter.value, lane));
    }
  }
}

void Wave::returnFrom(const Operation& operation) {
  for (unsigned lane : Lanes{frames.size() == 1 && entry ? active.mask & ~helpers.mask : 0}) {
    const Scalar* first = operation.operands.empty() ? nullptr : in(operation, 0, lane);
    dispatch.outcome.returns.push_back({lane, {first, first + frames[0].function->resultScalars}, &operation});
  }
  if (frames.size() == 1 || operation.operands.empty())
    return;
  Frame& caller = frames[frames.size() - 2];
  const Operand& result = frames.back().caller->result;
  frames.back().exit = &operation;
  for (unsigned lane : active)
    std::copy_n(in(operation, 0, lane), result.type.scalars(), &caller.values[indexOf(result, lane)]);
}

void Wave::terminate(Lanes lanes) {
  if (frames.size() > 1)
    undecided("the interpreter lacks kills in a function that is called");
  live.mask &= ~lanes.mask;
  uint64_t kept = ~lanes.mask & emulator::wholeQuads(live.mask);
  Frame& frame = frames.back();
  for (Waiting& waiting : frame.waiting)
    waiting.lanes.mask &= kept;
  std::erase_if(frame.waiting, [](const Waiting& waiting) { return !waiting.lanes.mask; });
  frame.lanes.mask &= kept;
  if (!frame.lanes.mask)
    frame.block = nullptr;
}

void Wave::demote(Lanes lanes) {
  helpers.mask |= lanes.mask;
  live.mask &= ~lanes.mask;
  terminate(entry->usesQuads ? Lanes() : lanes);
}

void Wave::leave() {
  Activation ended = std::move(frames.back());
  frames.pop_back();
  if (frames.empty()) {
    state = State::Finished;
    return;
  }
  values = frames.back().values.data();
  if (ended.exit && ended.caller->flags.steers && ended.caller->result.type.kind == Type::Integer) {
    std::erase_if(frames.back().finished, [&](const Activation& earlier) { return earlier.caller == ended.caller; });
    frames.back().finished.push_back(std::move(ended));
  }
}

Scalar Wave::allocate(uint64_t bytes, uint64_t alignment) {
  uint64_t& top = frames.back().stackTop;
  uint64_t offset = llvm::alignTo(top, alignment);
  if (bytes > stackLimit || offset + bytes > stackLimit)
    undecided("the stack overflows");
  top = offset + bytes;
  dispatch.outcome.stackBytes = std::max(dispatch.outcome.stackBytes, top - stackStart);
  Scalar pointer = castAddress(dispatch.pointerTo({privateBase + offset, bytes}), Space::Flat, Space::Private);
  for (unsigned lane : active)
    Access(*this, *current, lane).makeUndefined({pointer, Space::Private});
  return pointer;
}

void Wave::arriveAtBarrier() {
  if (active.mask & missedBarrier.mask)
    undecided("lanes pass different barriers");
  missedBarrier = {lowMask(laneCount) & ~active.mask};
  state = State::AtBarrier;
}

void Wave::synchronise() {
  for (unsigned lane : active)
    synchronisedAt[lane] = dispatch.time;
}

} // namespace swell::check
