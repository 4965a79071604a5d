# cmake -DESBUILD=PROGRAM -DWEB=FOLDER -DOUTPUT=FILE.c -P embed_page.cmake
# Writes the arrays that the viewer's html.c declares: index.html, with its style and script put in.
cmake_minimum_required(VERSION 3.16)

# esbuild escapes whatever would end the element that its output goes in.
function(bundle entry variable)
  execute_process(COMMAND ${ESBUILD} ${entry} --bundle --format=esm --log-level=warning
                  WORKING_DIRECTORY ${WEB} OUTPUT_VARIABLE text RESULT_VARIABLE result)
  if(NOT result EQUAL 0)
    message(FATAL_ERROR "esbuild failed on web/${entry}: ${result}")
  endif()
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

function(define_array array hex)
  string(REGEX REPLACE "(................................)" "\\1\n" hex "${hex}")
  string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${hex}")
  file(APPEND "${OUTPUT}" "const unsigned char ${array}[] = {\n${bytes}};\n")
endfunction()

bundle(main.js script)
bundle(style.css style)
file(READ "${WEB}/index.html" page)
string(REPLACE [[<link rel="stylesheet" href="style.css">]] "<style>${style}</style>" page "${page}")
string(REPLACE [[ src="main.js">]] ">${script}" page "${page}")

file(WRITE "${OUTPUT}" "${page}")
file(READ "${OUTPUT}" hex HEX)
file(WRITE "${OUTPUT}" "")
define_array(page_html "${hex}00")
foreach(part style script)
  string(SHA256 hash "${${part}}")
  define_array(page_${part}_hash ${hash})
endforeach()
