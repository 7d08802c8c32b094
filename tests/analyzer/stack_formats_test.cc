#include <gmock/gmock.h>

#include "analyzer/logs/log_reader.h"
#include "analyzer/model/frame_names.h"
#include "analyzer/verdict/judge.h"
#include "lib/text/strings.h"

namespace cutriage::analyzer {
namespace {

using testing::ElementsAre;

// "label place" for each frame of the first diagnosis.
std::vector<std::string> frames_in(std::string_view log) {
  static const RuleBook book = parse_rule_book(find_rule_files({}));
  static LogFormats formats(book);
  Evidence evidence;
  read_log_text(log, "test.log", formats, evidence);
  const Report report = Judge(book).report(std::move(evidence));
  std::vector<std::string> frames;
  for (const Frame& frame : report.diagnoses.at(0).stack) {
    frames.emplace_back(trim(frame_label(frame) + " " + frame_place(frame)));
  }
  return frames;
}

TEST(StackFormats, GlogsHandlerFramesAreDropped) {
  EXPECT_THAT(frames_in(R"(PC: @     0x7f0000001000 net::step()
*** SIGSEGV (@0x8) received by PID 7 (TID 0x7f00) from PID 8; stack trace: ***
    @     0x7f0000900000 (unknown)
    @     0x7f0000001000 net::step()
    @           0x401000 main
    @                0x0 (unknown))"),
              ElementsAre("net::step", "main"));
}

TEST(StackFormats, AbseilGivesTheFaultApartFromItsCallers) {
  EXPECT_THAT(frames_in(R"(*** SIGSEGV received at time=1700000000 on cpu 3 ***
PC: @     0x7f0000001000  (unknown)  net::step()
    @     0x7f0000900000       3456  (unknown)
    @           0x401000         64  main)"),
              ElementsAre("net::step", "main"));
}

TEST(StackFormats, GdbMayBreakAFrameOverTwoLines) {
  EXPECT_THAT(frames_in(R"(Program received signal SIGSEGV, Segmentation fault.
#0  0x00007f0000001000 in ?? ()
   from /lib/libnet.so
#1  0x0000000000401000 in Net<float>::step (this=0x1,
    batch=...) at net.cc:12
#2  main () at main.cc:3)"),
              ElementsAre("libnet.so", "Net::step net.cc:12", "main main.cc:3"));
}

TEST(StackFormats, GdbsSecondThreadIsAnotherStack) {
  EXPECT_THAT(frames_in(R"(Program received signal SIGSEGV, Segmentation fault.
#0  step () at net.cc:12
#0  wait () at pool.cc:4)"),
              ElementsAre("step net.cc:12"));
}

TEST(StackFormats, C10sFramesLieInsidePythons) {
  EXPECT_THAT(frames_in(R"(Traceback (most recent call last):
  File "fit.py", line 9, in <module>
    main()
  File "fit.py", line 5, in main
    x.item()
RuntimeError: CUDA error: misaligned address
Exception raised from check at CUDAException.cpp:44 (most recent call first):
frame #0: at::native::item(at::Tensor const&) + 0x57 (0x7f0000001000 in /env/libtorch.so)
frame #1: <unknown function> + 0x1a2b (0x7f0000002000 in /env/libtorch_python.so))"),
              ElementsAre("at::native::item libtorch.so", "libtorch_python.so", "main fit.py:5",
                          "<module> fit.py:9"));
}

TEST(StackFormats, FaulthandlerGivesTheCurrentThread) {
  EXPECT_THAT(frames_in(R"(Fatal Python error: Segmentation fault

Thread 0x00007f0000000001 (most recent call first):
  File "pool.py", line 1 in a
  File "pool.py", line 2 in b
  File "pool.py", line 3 in c
  File "pool.py", line 4 in d
  File "pool.py", line 5 in e
  File "pool.py", line 6 in f
  File "pool.py", line 7 in g

Current thread 0x00007f0000000002 (most recent call first):
  File "fit.py", line 5 in step
  File "fit.py", line 9 in <module>)"),
              ElementsAre("step fit.py:5", "<module> fit.py:9"));
}

TEST(StackFormats, FaulthandlersCStackLiesInsidePythonsAndLacksTheHandler) {
  std::string log = "Fatal Python error: Segmentation fault\n\n";
  for (int thread = 0; thread < 9; ++thread)
    log += "Thread 0x00007f0000000001 (most recent call first):\n  File \"a.py\", line 1 in a\n\n";
  EXPECT_THAT(
      frames_in(log + R"(Current thread 0x00007f0000000002 [python] (most recent call first):
  File "fit.py", line 5 in step

Current thread's C stack trace (most recent call first):
  Binary file "/env/bin/python", at _Py_DumpStack+0x4a [0x550000001000]
  Binary file "/env/bin/python", at +0x1a4232 [0x550000002000]
  Binary file "/lib/libc.so.6", at +0x3c050 [0x7f0000001000]
  Binary file "/my env/libnet.so", at +0x30f2 [0x7f1000001000]
  Binary file "/my env/libnet.so", at _ZN3net4stepEv+0x1a [0x7f1000002000]
  Binary file '<unknown>' [0x7f2000001000]
  Binary file "/env/libbind.so" [0x7f3000001000]
  <truncated rest of calls>)"),
      ElementsAre("libnet.so+0x30f2", "net::step libnet.so", "0x7f2000001000", "libbind.so",
                  "step fit.py:5"));
}

TEST(StackFormats, FaulthandlersCStackMayBePastedWithoutItsHandler) {
  EXPECT_THAT(frames_in(R"(Fatal Python error: Segmentation fault
Current thread's C stack trace (most recent call first):
  Binary file "/lib/libcuda.so.1", at +0x30f2 [0x7f1000001000]
  Binary file "/lib/libc.so.6", at +0x2724 [0x7f0000001000])"),
              ElementsAre("libcuda.so.1+0x30f2", "libc.so.6+0x2724"));
}

TEST(StackFormats, IPythonOldAndNew) {
  EXPECT_THAT(
      frames_in(R"(KeyError                                  Traceback (most recent call last)
<ipython-input-3-ab12> in <module>
----> 2 fit(data)

File ~/net/fit.py:41, in fit(data)
     40 for batch in data:
---> 41     labels = batch["label"]

KeyError: 'label')"),
      ElementsAre("fit fit.py:41", "<module> <ipython-input-3-ab12>:2"));
}

TEST(StackFormats, RichsBoxes) {
  EXPECT_THAT(frames_in(R"(╭───── Traceback (most recent call last) ─────╮
│ /net/fit.py:41 in fit                       │
│                                             │
│ ❱ 41 │   labels = batch["label"]            │
╰─────────────────────────────────────────────╯
KeyError: 'label')"),
              ElementsAre("fit fit.py:41"));
}

TEST(StackFormats, PytestsShortForm) {
  EXPECT_THAT(frames_in(R"(tests/test_fit.py:8: in test_fit
    fit(data)
net/fit.py:41: in fit
    labels = batch["label"]
E   KeyError: 'label')"),
              ElementsAre("fit fit.py:41", "test_fit test_fit.py:8"));
}

TEST(StackFormats, GlibcsNamesAreDemangled) {
  EXPECT_THAT(frames_in(R"(*** Error in `app': double free or corruption (!prev): 0x01 ***
======= Backtrace: =========
/lib/libc.so.6(+0x777e5)[0x7f0000001000]
./app(_ZN3net4stepEv+0x1d)[0x401000]
./app[0x402000])"),
              ElementsAre("libc.so.6+0x777e5", "net::step app", "app"));
}

TEST(StackFormats, OpenMpi) {
  EXPECT_THAT(frames_in(R"([n1:4100] *** Process received signal ***
[n1:4100] Signal: Segmentation fault (11)
[n1:4100] Failing at address: 0x10
[n1:4100] [ 0] /lib/libnet.so(step+0x1d)[0x7f0000001000]
[n1:4100] [ 1] ./app(main+0x20)[0x401000])"),
              ElementsAre("step libnet.so", "main app"));
}

TEST(StackFormats, UcxInBothForms) {
  EXPECT_THAT(
      frames_in(
          R"([n1:41:0:41] Caught signal 11 (Segmentation fault: address not mapped to object at address 0x8)
==== backtrace (tid: 41) ====
 0 0x0000000000042520 __sigaction()  ???:0
 1 0x0000000000001200 step()  /src/net.c:12)"),
      ElementsAre("step net.c:12"));
  EXPECT_THAT(frames_in(R"([n1:41:0:41] Caught signal 11 (Segmentation fault)
 0  /lib/libucs.so.0(ucs_handle_error+0x2e4) [0x7f0000001000]
 1  /lib/libnet.so(step+0x1d) [0x7f0000002000])"),
              ElementsAre("step libnet.so"));
}

TEST(StackFormats, PaddlePrintsTheOutermostFirstAndTheSignalLast) {
  EXPECT_THAT(frames_in(R"(C++ Traceback (most recent call last):
--------------------------------------
0   paddle::Executor::Run()
1   phi::ConvKernel(phi::GPUContext const&)

----------------------
Error Message Summary:
----------------------
FatalError: `Segmentation fault` is detected by the operating system.)"),
              ElementsAre("phi::ConvKernel", "paddle::Executor::Run"));
}

TEST(StackFormats, MxNet) {
  EXPECT_THAT(frames_in(R"(Segmentation fault: 11

Stack trace:
  [bt] (0) /env/libmxnet.so(+0x2e6b160) [0x7f0000001000]
  [bt] (1) /env/libmxnet.so(mxnet::Engine::Push(int)+0x1f) [0x7f0000002000])"),
              ElementsAre("libmxnet.so+0x2e6b160", "mxnet::Engine::Push libmxnet.so"));
}

TEST(StackFormats, AddressSanitizer) {
  EXPECT_THAT(frames_in(R"(==41==ERROR: AddressSanitizer: heap-buffer-overflow on address 0x6020
WRITE of size 4 at 0x6020 thread T0
    #0 0x401000 in net::fill(int*) /src/net.cc:12:9
    #1 0x7f0000001000 in run (/lib/libnet.so+0x1234)
    #2 0x7f0000002000  (/lib/libnet.so+0x2345))"),
              ElementsAre("net::fill net.cc:12", "run libnet.so", "libnet.so+0x2345"));
}

TEST(StackFormats, ComputeSanitizerGivesTheKernelAndThenItsLaunch) {
  EXPECT_THAT(frames_in(R"(========= Invalid __global__ write of size 4 bytes
=========     at scale(float*)+0x70 in /src/scale.cu:12
=========     by thread (1,0,0) in block (0,0,0)
=========     Address 0x10 is out of bounds
=========     Saved host backtrace up to driver entry point at kernel launch time
=========     Host Frame:main [0x1234]
=========                in /src/app)"),
              ElementsAre("scale scale.cu:12", "main app"));
}

TEST(StackFormats, Valgrind) {
  EXPECT_THAT(frames_in(R"(==41== Invalid write of size 4
==41==    at 0x401000: net::fill(int*) (net.cc:12)
==41==    by 0x402000: main (in /src/app)
==41==  Address 0x4a5 is 0 bytes after a block of size 40 alloc'd
==41==    at 0x483000: malloc (vg_replace_malloc.c:381))"),
              ElementsAre("net::fill net.cc:12", "main app"));
}

TEST(StackFormats, BoostStacktrace) {
  EXPECT_THAT(frames_in(R"(Caught signal 11
 0# net::step(int) at /src/net.cc:12
 1# 0x00007F0000001000 in /lib/libnet.so
 2# main in ./app)"),
              ElementsAre("net::step net.cc:12", "libnet.so", "main app"));
}

TEST(StackFormats, TvmPrintsNativeFramesLikePythons) {
  EXPECT_THAT(frames_in(R"(!!!!!!! Segfault encountered !!!!!!!
  File "<unknown>", line 0, in net::step()
  File "/src/main.c", line 3, in main)"),
              ElementsAre("net::step", "main main.c:3"));
}

TEST(StackFormats, TheJvmsProblematicFrame) {
  EXPECT_THAT(frames_in(R"(#  SIGSEGV (0xb) at pc=0x00007f0000001000, pid=41, tid=42
# Problematic frame:
# C  [libnet.so+0x1000]  step+0x1d)"),
              ElementsAre("step libnet.so"));
}

TEST(StackFormats, Julia) {
  EXPECT_THAT(frames_in(R"([41] signal (11.1): Segmentation fault
step at /lib/libnet.so (unknown line)
fit at /src/fit.jl:12)"),
              ElementsAre("step libnet.so", "fit fit.jl:12"));
}

TEST(StackFormats, LinuxsSegfaultLineNamesTheModule) {
  EXPECT_THAT(frames_in("app[41]: segfault at 8 ip 00007f0000001000 sp 00007ffc00001000 error 4 in "
                        "libnet.so[7f0000000000+2000]"),
              ElementsAre("libnet.so"));
}

TEST(StackFormats, InterleavedRanksKeepTheirOwnFrames) {
  EXPECT_THAT(frames_in(R"([rank1]: Traceback (most recent call last):
[rank0]: Traceback (most recent call last):
[rank1]:   File "fit.py", line 5, in collate
[rank0]:   File "fit.py", line 9, in reduce
[rank0]: RuntimeError: Connection closed by peer [10.0.0.1]:9
[rank1]: KeyError: 'label')"),
              ElementsAre("collate fit.py:5"));
}

}  // namespace
}  // namespace cutriage::analyzer
