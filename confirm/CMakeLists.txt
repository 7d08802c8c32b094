file(GLOB nan_probe CONFIGURE_DEPENDS nan/*.py)
cutriage_embed(nan_probe.inc ${nan_probe})

cutriage_component(confirm . USES inputs supervisor PRIVATELY nlohmann_json::nlohmann_json
  EMBEDS nan_probe.inc)
