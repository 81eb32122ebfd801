import ast
from pathlib import Path

import enface

LAYERS = (
    "arrays errors files table pool zoo media faces matting portrait sets frontalizer shortcuts"
)
LAYERS += " batch gallery app nets data training recipes runs evaluation cli __main__"


def test_each_part_imports_only_earlier_ones():
    root, order = Path(enface.__file__).parent, LAYERS.split()
    for path in set(root.rglob("*.py")) - {root / "__init__.py"}:
        own = order.index(path.relative_to(root).parts[0].removesuffix(".py"))
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("enface."):
                assert order.index(node.module.split(".")[1]) <= own, f"{path}: {node.module}"
