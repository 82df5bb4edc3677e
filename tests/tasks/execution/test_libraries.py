import sys
import venv

from abs_tasks import SandboxOptions
from abs_tasks.execution.libraries import installed_libraries


def test_the_libraries_named_are_those_of_the_kernels_python(tmp_path):
    venv.create(tmp_path)
    (packages,) = tmp_path.glob("lib/*/site-packages")
    (packages / "ipykernel.py").touch()
    (packages / "scikit_learn-1.4.2.dist-info").mkdir()
    (packages / "scikit_learn-1.4.2.dist-info" / "METADATA").write_text(
        "Name: scikit-learn\nVersion: 1.4.2\n"
    )
    assert installed_libraries(SandboxOptions(python=tmp_path / "bin" / "python")) == "scikit-learn 1.4"
    assert installed_libraries(SandboxOptions()) == installed_libraries(SandboxOptions(python=sys.executable))
