"""What pyproject.toml cannot say: the cffi module, and the C sources that ride in the wheel."""

from setuptools import find_packages, setup

C_SOURCES = {f"edgebayes_runtime.{name}": name for name in ("runtime_c", "firmware_examples")}

setup(
    cffi_modules=["bindings/build_extension.py:ffi"],
    packages=[*find_packages("bindings"), *find_packages("trainer"), *C_SOURCES],
    package_dir={
        "edgebayes": "trainer/edgebayes",
        "edgebayes_runtime": "bindings/edgebayes_runtime",
        **C_SOURCES,
    },
    package_data={"": ["py.typed", "templates/*"], **{package: ["**/*"] for package in C_SOURCES}},
    include_package_data=False,
    options={"bdist_wheel": {"py_limited_api": "cp310"}},
)
