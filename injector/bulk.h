#pragma once

// For a large, zeroed table that most processes never touch. The linker puts these behind the other
// variables, which then share a few pages. Each page that is touched costs every process a fault.
#define CUTRIAGE_BULK [[gnu::section(".bss.bulk")]]
