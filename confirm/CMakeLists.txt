cutriage_component(confirm . USES inputs supervisor PRIVATELY nlohmann_json::nlohmann_json)
