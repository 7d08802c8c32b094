// Its name begins like those of the driver.
extern "C" int cudnnCreate() { return 0; }
