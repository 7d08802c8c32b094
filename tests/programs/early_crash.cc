// A library that crashes in its constructor, before that of a preload would run.

namespace {
int* volatile nowhere = nullptr;
}

extern "C" [[gnu::constructor]] void crash_in_constructor() { *nowhere = 1; }
