// What every NVBit tool exports.
extern "C" void nvbit_at_init() {}
