// The linker section for large tables that most processes never touch.
#pragma once

// The linker puts these zeroed tables behind the other variables, which then share a few pages.
// Each page that is touched costs every process a fault.
#define CUTRIAGE_BULK [[gnu::section(".bss.bulk")]]
