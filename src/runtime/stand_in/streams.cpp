// Streams and events. Work is done by the time that it has been submitted, so only a capture has any order to keep.

#include "runtime/stand_in/runtime.h"

namespace swell::runtime {

namespace {

constexpr uintptr_t legacyHandle = 1;
constexpr uintptr_t perThreadHandle = 2;
constexpr unsigned eventWithoutTiming = 2;
constexpr int lowestPriority = 1;
constexpr int highestPriority = -1;

Stream& idleStream(Runtime& runtime, Stream* handle) {
  Stream& stream = findStream(runtime, handle);
  require(!stream.capture.graph, Result::StreamCaptureUnsupported);
  return stream;
}

} // namespace

Stream& findStream(Runtime& runtime, Stream* handle) {
  auto number = std::bit_cast<uintptr_t>(handle);
  return number <= legacyHandle      ? runtime.defaultStream
         : number == perThreadHandle ? runtime.perThreadStream
                                     : runtime.streams[handle];
}

void submit(Runtime& runtime, Stream* handle, Operation operation) {
  CapturePoint& capture = findStream(runtime, handle).capture;
  if (capture.graph)
    capture.dependencies = {
        addNode(runtime, runtime.graphs[capture.graph], capture.dependencies, std::move(operation))};
  else
    operation.run();
}

Operation recordOf(Runtime& runtime, Event* event) {
  require(runtime.events.has(event), Result::InvalidHandle);
  return {Operation::Kind::RecordEvent,
          [&runtime, event] { runtime.events[event].time = std::chrono::steady_clock::now(); }};
}

SWELL_HIP Result hipStreamCreateWithPriority(Stream** stream, unsigned flags, int priority) {
  return call([&](Runtime& runtime) {
    at(stream) = runtime.streams.add({flags, std::clamp(priority, highestPriority, lowestPriority)});
  });
}

SWELL_HIP Result hipStreamCreateWithFlags(Stream** stream, unsigned flags) {
  return hipStreamCreateWithPriority(stream, flags, 0);
}

SWELL_HIP Result hipStreamCreate(Stream** stream) {
  return hipStreamCreateWithFlags(stream, 0);
}
SWELL_HIP_ALIAS(hipExtStreamCreateWithCUMask, hipStreamCreate);

SWELL_HIP Result hipStreamDestroy(Stream* stream) {
  return call([&](Runtime& runtime) { runtime.streams.remove(stream); });
}

SWELL_HIP Result hipStreamSynchronize(Stream* stream) {
  return call([&](Runtime& runtime) { idleStream(runtime, stream); });
}
SWELL_HIP_ALIAS(hipStreamQuery, hipStreamSynchronize);

SWELL_HIP Result hipStreamGetFlags(Stream* stream, unsigned* flags) {
  return call([&](Runtime& runtime) { at(flags) = findStream(runtime, stream).flags; });
}

SWELL_HIP Result hipStreamGetPriority(Stream* stream, int* priority) {
  return call([&](Runtime& runtime) { at(priority) = findStream(runtime, stream).priority; });
}

SWELL_HIP Result hipStreamGetId(Stream* stream, uint64_t* id) {
  return call([&](Runtime& runtime) { at(id) = std::bit_cast<uint64_t>(&findStream(runtime, stream)); });
}

SWELL_HIP Result hipStreamGetDevice(Stream*, int* device) {
  return call([&](Runtime&) { at(device) = 0; });
}

SWELL_HIP int hipGetStreamDeviceId(Stream*) {
  return 0;
}

SWELL_HIP Result hipDeviceGetStreamPriorityRange(int* lowest, int* highest) {
  if (lowest)
    *lowest = lowestPriority;
  if (highest)
    *highest = highestPriority;
  return Result::Success;
}

SWELL_HIP Result hipLaunchHostFunc(Stream* stream, void (*function)(void*), void* data) {
  return call([&](Runtime& runtime) {
    require(function);
    submit(runtime, stream, {Operation::Kind::Host, [=] { function(data); }});
  });
}

SWELL_HIP Result hipStreamAddCallback(Stream* stream, void (*function)(Stream*, Result, void*), void* data) {
  return call([&](Runtime& runtime) {
    require(function);
    idleStream(runtime, stream);
    function(stream, Result::Success, data);
  });
}

SWELL_HIP Result hipEventCreateWithFlags(Event** event, unsigned flags) {
  return call([&](Runtime& runtime) { at(event) = runtime.events.add({flags}); });
}

SWELL_HIP Result hipEventCreate(Event** event) {
  return hipEventCreateWithFlags(event, 0);
}

SWELL_HIP Result hipEventDestroy(Event* event) {
  return call([&](Runtime& runtime) { runtime.events.remove(event); });
}

SWELL_HIP Result hipEventRecord(Event* event, Stream* stream) {
  return call([&](Runtime& runtime) {
    runtime.events[event].capture = findStream(runtime, stream).capture;
    if (!event->capture.graph)
      recordOf(runtime, event).run();
  });
}
SWELL_HIP_ALIAS(hipEventRecordWithFlags, hipEventRecord);

/// An event of a capture brings the stream that waits for it into that capture.
SWELL_HIP Result hipStreamWaitEvent(Stream* stream, Event* event) {
  return call([&](Runtime& runtime) {
    CapturePoint& capture = findStream(runtime, stream).capture;
    const CapturePoint& recorded = runtime.events[event].capture;
    if (!recorded.graph)
      return;
    require(!capture.graph || capture.graph == recorded.graph, Result::StreamCaptureMerge);
    capture.graph = recorded.graph;
    capture.id = recorded.id;
    for (Node* node : recorded.dependencies)
      if (!std::ranges::count(capture.dependencies, node))
        capture.dependencies.push_back(node);
  });
}

SWELL_HIP Result hipEventSynchronize(Event* event) {
  return call([&](Runtime& runtime) { require(runtime.events.has(event), Result::InvalidHandle); });
}
SWELL_HIP_ALIAS(hipEventQuery, hipEventSynchronize);

/// The time that the emulator took.
SWELL_HIP Result hipEventElapsedTime(float* milliseconds, Event* start, Event* stop) {
  return call([&](Runtime& runtime) {
    auto timeOf = [&](Event* handle) {
      const Event& event = runtime.events[handle];
      if (!event.time || (event.flags & eventWithoutTiming))
        throw Result::InvalidHandle;
      return *event.time;
    };
    at(milliseconds) = std::chrono::duration<float, std::milli>(timeOf(stop) - timeOf(start)).count();
  });
}

SWELL_HIP Result hipStreamBeginCapture(Stream* handle) {
  return call([&](Runtime& runtime) {
    Stream& stream = findStream(runtime, handle);
    require(&stream != &runtime.defaultStream, Result::StreamCaptureUnsupported);
    require(!stream.capture.graph, Result::IllegalState);
    stream.capture = {runtime.graphs.add(), ++runtime.captureCount};
    stream.beganCapture = true;
  });
}

SWELL_HIP Result hipStreamEndCapture(Stream* handle, Graph** graph) {
  return call([&](Runtime& runtime) {
    Stream& stream = findStream(runtime, handle);
    require(stream.capture.graph, Result::IllegalState);
    require(stream.beganCapture, Result::StreamCaptureUnmatched);
    at(graph) = stream.capture.graph;
    stream.beganCapture = false;
    auto leave = [&](auto& other) {
      if (other.capture.graph == *graph)
        other.capture = {};
    };
    leave(runtime.defaultStream);
    leave(runtime.perThreadStream);
    runtime.streams.forEach(leave);
    runtime.events.forEach(leave);
  });
}

SWELL_HIP Result hipStreamGetCaptureInfo_v2(Stream* stream, int* isActive, uint64_t* id, Graph** graph,
                                            Node*** dependencies, size_t* count) {
  return call([&](Runtime& runtime) {
    CapturePoint& capture = findStream(runtime, stream).capture;
    auto give = [](auto* place, auto value) {
      if (place)
        *place = value;
    };
    at(isActive) = capture.graph != nullptr;
    give(id, capture.id);
    give(graph, capture.graph);
    give(dependencies, capture.dependencies.data());
    give(count, capture.dependencies.size());
  });
}

SWELL_HIP Result hipStreamGetCaptureInfo(Stream* stream, int* isActive, uint64_t* id) {
  return hipStreamGetCaptureInfo_v2(stream, isActive, id, nullptr, nullptr, nullptr);
}

SWELL_HIP Result hipStreamIsCapturing(Stream* stream, int* isActive) {
  return hipStreamGetCaptureInfo(stream, isActive, nullptr);
}

/// The mode says which calls other threads may make during a capture. Here they may make any.
SWELL_HIP Result hipThreadExchangeStreamCaptureMode(int* mode) {
  thread_local int current = 0;
  return call([&](Runtime&) { std::swap(at(mode), current); });
}

// With a default stream for each thread, programs call these.
SWELL_HIP_ALIAS(hipStreamSynchronize_spt, hipStreamSynchronize);
SWELL_HIP_ALIAS(hipStreamGetFlags_spt, hipStreamGetFlags);
SWELL_HIP_ALIAS(hipStreamGetPriority_spt, hipStreamGetPriority);
SWELL_HIP_ALIAS(hipStreamWaitEvent_spt, hipStreamWaitEvent);
SWELL_HIP_ALIAS(hipStreamAddCallback_spt, hipStreamAddCallback);
SWELL_HIP_ALIAS(hipLaunchHostFunc_spt, hipLaunchHostFunc);
SWELL_HIP_ALIAS(hipEventRecord_spt, hipEventRecord);
SWELL_HIP_ALIAS(hipStreamBeginCapture_spt, hipStreamBeginCapture);
SWELL_HIP_ALIAS(hipStreamEndCapture_spt, hipStreamEndCapture);
SWELL_HIP_ALIAS(hipStreamIsCapturing_spt, hipStreamIsCapturing);
SWELL_HIP_ALIAS(hipStreamGetCaptureInfo_spt, hipStreamGetCaptureInfo);
SWELL_HIP_ALIAS(hipStreamGetCaptureInfo_v2_spt, hipStreamGetCaptureInfo_v2);
SWELL_HIP_ALIAS(hipStreamQuery_spt, hipStreamSynchronize);

} // namespace swell::runtime
