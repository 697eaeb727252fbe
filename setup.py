"""Compiles every kernel module once for each instruction set.

Cython runs once a module. The C is then built into `topomatch/_kernels/<instruction set>/`,
and `topomatch._kernels` puts one of those folders on its import path.
"""

import os
import sysconfig
import tempfile
from pathlib import Path

import numpy
from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError, LinkError

KERNELS = Path("src/_kernels")
GENERATED = Path("build/cython")
PACKAGE = "topomatch._kernels"

# Fused multiply-add would change the last bit of a score from one build to the next.
COMMON_FLAGS = ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math"]
COMMON_FLAGS += ["-fno-strict-aliasing", "-Wno-psabi", "-Wno-unused-function"]
AVX2_FLAGS = ["-mavx2", "-mbmi", "-mbmi2", "-mpopcnt"]
X86_FLAGS = {"avx2": AVX2_FLAGS, "avx512": [*AVX2_FLAGS, "-mavx512f", "-mavx512bw", "-mavx512vl"]}
NUMPY_MACROS = [
    (name, "NPY_2_0_API_VERSION") for name in ("NPY_TARGET_VERSION", "NPY_NO_DEPRECATED_API")
]

DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "cdivision": True,
    "initializedcheck": False,
    "auto_pickle": False,
}


def instruction_sets() -> dict[str, list[str]]:
    """The builds to make; TOPOMATCH_BUILD=avx2 narrows them for a quick edit-and-test loop."""
    is_x86 = sysconfig.get_platform().endswith(("x86_64", "amd64"))
    builds = {"baseline": [], **(X86_FLAGS if is_x86 else {})}
    wanted = os.environ.get("TOPOMATCH_BUILD")
    return {name: builds[name] for name in wanted.replace(",", " ").split()} if wanted else builds


def own_source(generated: Path, folder: str) -> Path:
    """A C file for one build alone, since an object file is named after its source."""
    source = generated.with_stem(f"{generated.stem}_{folder or 'any'}")
    if not source.exists():
        source.write_text(f'#include "{generated.name}"\n')
    return source


def extensions() -> list[Extension]:
    sources = [
        Extension(f"{PACKAGE}.{path.stem}", [str(path)], include_dirs=[str(KERNELS)])
        for path in sorted(KERNELS.glob("*.pyx"))
    ]
    modules = cythonize(
        sources,
        build_dir=str(GENERATED),
        include_path=[str(KERNELS)],
        compiler_directives=DIRECTIVES,
    )
    built = []
    for module in modules:
        stem = module.name.rpartition(".")[2]
        # `cpu` chooses among the builds, so it must run on any processor.
        builds = {"": []} if stem == "cpu" else instruction_sets()
        built += [
            Extension(
                ".".join(filter(None, [PACKAGE, folder, stem])),
                [str(own_source(Path(module.sources[0]), folder))],
                include_dirs=[str(KERNELS), numpy.get_include()],
                define_macros=NUMPY_MACROS,
                depends=[*module.sources, str(KERNELS / "lanes.h")],
                extra_compile_args=COMMON_FLAGS + flags,
            )
            for folder, flags in builds.items()
        ]
    return built


class BuildKernels(build_ext):
    def build_extensions(self) -> None:
        openmp = ["-fopenmp"] if self.has_openmp() else []
        for extension in self.extensions:
            extension.extra_compile_args += openmp
            extension.extra_link_args += openmp
        self.parallel = self.parallel or True
        super().build_extensions()

    def copy_extensions_to_source(self) -> None:
        for name in instruction_sets():
            Path("src", *PACKAGE.split("."), name).mkdir(exist_ok=True)
        super().copy_extensions_to_source()

    def has_openmp(self) -> bool:
        flags = ["-fopenmp"]
        with tempfile.TemporaryDirectory() as folder:
            probe = Path(folder, "probe.c")
            probe.write_text("#include <omp.h>\nint probe(void) { return omp_get_num_procs(); }\n")
            try:
                objects = self.compiler.compile([str(probe)], folder, extra_postargs=flags)
                self.compiler.link_shared_object(objects, "probe", folder, extra_postargs=flags)
            except (CompileError, LinkError):
                self.warn("the compiler has no OpenMP: topomatch will use one thread")
                return False
        return True


setup(ext_modules=extensions(), cmdclass={"build_ext": BuildKernels})
