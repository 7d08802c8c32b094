cutriage_component(supervisor . BESIDE_JOB USES recording_store symbols)
# Lazy binding would need pages that a tracer has not locked.
target_link_options(supervisor INTERFACE LINKER:-z,now)
