# Sets DOCTEST_INCLUDE_DIR to the system's doctest, or else to a copy fetched into the build folder.

set(doctest_version 2.4.11)
set(doctest_root ${CMAKE_CURRENT_BINARY_DIR}/doctest)
set(doctest_include ${doctest_root}/usr/include)
set(doctest_header ${doctest_include}/doctest/doctest.h)

# Package lists of its own let apt work without root, and leave the system as it is.
function(unpack_debian_doctest)
  find_program(APT_GET apt-get)
  if(NOT APT_GET)
    return()
  endif()
  set(work ${doctest_root}/apt)
  file(MAKE_DIRECTORY ${work}/lists/partial ${work}/cache)
  set(apt ${APT_GET} -qq -o Dir::State::Lists=${work}/lists -o Dir::Cache=${work}/cache)
  execute_process(COMMAND ${apt} update)
  execute_process(COMMAND ${apt} download doctest-dev WORKING_DIRECTORY ${work})
  file(GLOB package ${work}/doctest-dev*.deb)
  if(package)
    execute_process(COMMAND dpkg-deb --extract ${package} ${doctest_root})
  endif()
  file(REMOVE_RECURSE ${work})
endfunction()

function(download_upstream_doctest)
  file(DOWNLOAD
       https://raw.githubusercontent.com/doctest/doctest/v${doctest_version}/doctest/doctest.h
       ${doctest_header} TLS_VERIFY ON STATUS status)
  list(POP_FRONT status failed)
  if(failed)
    file(REMOVE ${doctest_header})
    message(FATAL_ERROR "Could not download doctest (${status}). Install it with your package "
                        "manager, or set DOCTEST_INCLUDE_DIR to the folder above doctest/doctest.h.")
  endif()
endfunction()

find_path(DOCTEST_INCLUDE_DIR doctest/doctest.h)
if(NOT DOCTEST_INCLUDE_DIR)
  if(NOT EXISTS ${doctest_header})
    unpack_debian_doctest()
  endif()
  if(NOT EXISTS ${doctest_header})
    download_upstream_doctest()
  endif()
  set(DOCTEST_INCLUDE_DIR ${doctest_include})
endif()
