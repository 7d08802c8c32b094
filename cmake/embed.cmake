# cmake -DOUTPUT=x.inc -DROOT=folder -DFILES=a|b -P embed.cmake
# Writes an initializer {"name", "content"} for each file.
string(REPLACE "|" ";" FILES "${FILES}")
file(WRITE ${OUTPUT} "")
foreach(path IN LISTS FILES)
  file(RELATIVE_PATH name ${ROOT} ${path})
  file(READ ${path} content)
  file(APPEND ${OUTPUT} "{\"${name}\", R\"embedded(${content})embedded\"},\n")
endforeach()
