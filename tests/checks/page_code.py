"""Joins the C++ blocks of a Markdown page into one source file.

Includes are hoisted. A block that holds `int main`, or starts by declaring a type, template or
namespace, goes at file scope. The others follow one another in one function.
"""

import json
import re
from pathlib import Path

BLOCK = re.compile(r"^ *```cpp\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
INCLUDE = re.compile(r"^ *#include.*$", re.MULTILINE)
DECLARATION = re.compile(r"(\s|//.*\n)*(struct|class|template|namespace)\b")


def source_of(page: Path) -> str:
    text = page.read_text(encoding="utf-8")
    includes: list[str] = []
    declarations: list[str] = []
    statements: list[str] = []
    for block in BLOCK.finditer(text):
        includes += INCLUDE.findall(block[1])
        code = INCLUDE.sub("", block[1])
        line = text.count("\n", 0, block.start(1)) + 1
        at_file_scope = DECLARATION.match(code) or "int main" in code
        place = declarations if at_file_scope else statements
        place.append(f"#line {line} {json.dumps(str(page))}\n{code}")
    if not declarations and not statements:
        return ""
    start = ["#include <graphonet/graphonet.hpp>", *includes, "using namespace graphonet;"]
    return "\n".join([*start, *declarations, "void page() {", *statements, "}\n"])
