# cmake -DWEB=FOLDER -DOUTPUT=FILE.c -P embed_page.cmake
# Writes what src/report/page_assets.h declares: index.html, with every style sheet and the modules
# that main.js reaches. Each module becomes a function that returns its exports. At the start of a
# line, a module may have
#   import { a, b as c } from "./x.js";    import "./x.js";
#   export function, async function, class or const NAME    export { a, b };
# and nothing else that imports or exports. There can be no cycle.
cmake_minimum_required(VERSION 3.16)

set(name "[A-Za-z_$][A-Za-z0-9_$]*")
set(import "\nimport +({([^}]*)} +from +)?[\"']\\./([a-z0-9_]+)\\.js[\"']")
set(declaration "\nexport +((async +)?function[* ]+|class +|const +)(${name})")
set(export_list "\nexport +{([^}]*)}")

function(read_asset file variable)
  file(READ "${WEB}/${file}" text)
  string(TOLOWER "${text}" lower)
  if(lower MATCHES "</script|</style|<!--")
    message(FATAL_ERROR "web/${file} cannot go inside a page, since it holds ${CMAKE_MATCH_0}")
  endif()
  string(REPLACE "\r" "" text "${text}")
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

# Appends a module to the global property `script`, after those that it imports.
function(add_module module importers)
  get_property(added GLOBAL PROPERTY added)
  if(module IN_LIST added)
    return()
  elseif(module IN_LIST importers)
    message(FATAL_ERROR "web/${module}.js imports itself, through: ${importers}")
  endif()
  list(APPEND importers ${module})
  read_asset(${module}.js text)
  string(PREPEND text "\n")

  while(text MATCHES "${import}")
    set(statement "${CMAKE_MATCH_0}")
    set(other ${CMAKE_MATCH_3})
    string(REGEX REPLACE " +as +" ": " bindings "${CMAKE_MATCH_2}")
    string(REPLACE "${statement}" "\nconst {${bindings}} = module_${other}" text "${text}")
    add_module(${other} "${importers}")
  endwhile()

  string(REGEX MATCHALL "${declaration}|${export_list}" statements "${text}")
  set(exports "")
  foreach(statement IN LISTS statements)
    if(statement MATCHES "${declaration}")
      string(APPEND exports "${CMAKE_MATCH_3}, ")
    else()
      string(REGEX REPLACE "${export_list}" "...{\\1}, " listed "${statement}")
      string(APPEND exports "${listed}")
    endif()
  endforeach()
  string(REGEX REPLACE "${declaration}" "\n\\1\\3" text "${text}")
  string(REGEX REPLACE "${export_list}" "\n" text "${text}")
  if(text MATCHES "\n((import|export) [^\n]*)")
    message(FATAL_ERROR "web/${module}.js: this form cannot be embedded: ${CMAKE_MATCH_1}")
  endif()

  set_property(GLOBAL APPEND PROPERTY added ${module})
  set_property(GLOBAL APPEND_STRING PROPERTY script
    "const module_${module} = await (async () => {${text}return {${exports}};\n})();\n")
endfunction()

# Takes what comes before an element, and the element, off the start of `rest`.
function(cut_at pattern before element)
  if(NOT rest MATCHES "${pattern}")
    message(FATAL_ERROR "web/index.html lacks ${pattern}")
  endif()
  string(FIND "${rest}" "${CMAKE_MATCH_0}" start)
  string(LENGTH "${CMAKE_MATCH_0}" size)
  math(EXPR end "${start} + ${size}")
  string(SUBSTRING "${rest}" 0 ${start} head)
  string(SUBSTRING "${rest}" ${end} -1 tail)
  set(${before} "${head}" PARENT_SCOPE)
  set(${element} "${CMAKE_MATCH_0}" PARENT_SCOPE)
  set(rest "${tail}" PARENT_SCOPE)
endfunction()

function(define_array array hex)
  string(REGEX REPLACE "(................................)" "\\1\n" hex "${hex}")
  string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${hex}")
  set(code "${code}const unsigned char ${array}[] = {\n${bytes}};\n" PARENT_SCOPE)
endfunction()

function(define_text array text)
  file(WRITE "${OUTPUT}.part" "${text}")
  file(READ "${OUTPUT}.part" hex HEX)
  file(REMOVE "${OUTPUT}.part")
  define_array(${array} "${hex}00")
  set(code "${code}" PARENT_SCOPE)
endfunction()

add_module(main "")
get_property(script GLOBAL PROPERTY script)

# style.css is last, so that it can overrule the others.
file(GLOB sheets RELATIVE "${WEB}" "${WEB}/*.css")
list(REMOVE_ITEM sheets style.css)
set(style "")
foreach(sheet IN LISTS sheets ITEMS style.css)
  read_asset(${sheet} text)
  string(APPEND style "${text}")
endforeach()

file(READ "${WEB}/index.html" rest)
set(link "<link rel=\"stylesheet\" href=\"[a-z_]+\\.css\" */?>")
cut_at("<meta charset=\"utf-8\" */?>" opening charset)
cut_at("${link}" before_style unused)
string(REGEX REPLACE "${link}" "" rest "${rest}")
cut_at("<script type=\"module\" src=\"main\\.js\"></script>" before_script unused)
cut_at("</body>" body body_end)

set(code "#include \"report/page_assets.h\"\n")
define_text(page_opening "${opening}${charset}")
define_text(page_middle "${before_style}<style>${style}</style>${before_script}\
<script type=\"module\">${script}</script>${body}")
define_text(page_closing "${body_end}${rest}")
foreach(part style script)
  string(SHA256 hash "${${part}}")
  define_array(page_${part}_hash ${hash})
endforeach()
file(WRITE "${OUTPUT}" "${code}")
