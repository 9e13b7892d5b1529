"""Only a wording's letters count, so other text can look like a fault."""

import pytest

from . import logs
from .logs import explain

LOSS = "Epoch 1/3\n10/10 - 1s 9ms/step - loss: 0.4 - mean_absolute_error: 0.5\n"
SIGNAL = "nvcc error   : 'cicc' died due to signal {}\n" + logs.NOT_BUILT
NONE_LISTED = "tf.config.list_physical_devices('GPU')  # []\n"
OPENED = logs.old("I", "Successfully opened dynamic library libcudnn.so.8")


@pytest.mark.parametrize(
    "log",
    [
        logs.old("W", "TF-TRT Warning: Cannot dlopen some TensorRT libraries. Please make sure of them.")
        + LOSS,
        "+ nvidia-container-cli info\n" + LOSS,
        "make -f ./scripts/Makefile.build obj=/src/nvidia\n  gcc -Wno-error -c nv.c\n",
        "DKMS make.log for nvidia-550.120\nmake -j2 modules ERROR_ON_WARNING=0\n",
        "The API key expired, so a new one was fetched\n",
        "debug1: no pubkey loaded from /root/.ssh/id_rsa\n",
        "file system not ready, trying again\n",
        "CUDA cache: file system not yet initialized, trying again\n",
        "scheduler: system not yet initialized, trying again\n",
        "retries: tcp err was 0\n",
        "Error in degrees (mean) was: 0.4\n",
        "Error in training: .04\nError in gradient: max 1e-7\nError in position (m): small\n",
        "Error in test(MAE) : 0.04\nError in f(x): -0.3\nError in f(x): [0.1 0.2]\n",
        "2 Insufficient nvidia.com/gpu.\nNormal Scheduled 1m default-scheduler Successfully assigned a/b to c\n",
        "Error in PredictCost() for the op: op: Conv2D\n",
    ],
)
def test_a_healthy_line_with_a_faults_letters_is_no_fault(log):
    assert explain(log).verdict == "unproven"


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        (SIGNAL.format("9 (Kill signal)"), "build-out-of-memory"),
        (SIGNAL.format("11 (Invalid memory reference)"), "build-failed"),
        ("dkms: autoinstall for kernel: 6.8.0-40-generic failed!\n", "dkms-build-failed"),
        (" * dkms: autoinstall for kernel 6.8.0-40-generic\n   ...fail!\n", "dkms-build-failed"),
        (logs.FETCHING + "HTTP request sent, awaiting response... 503 Busy\n", "download-failed"),
        ("curl: (22) The requested URL returned error: 404\n", None),
        (NONE_LISTED, "placed-on-cpu"),
        (NONE_LISTED + "| GPU  Name   Driver-Model | Bus-Id   Disp.A |\n", "cpu-only-build"),
        ("gpgv: KEYEXPIRED 1555048520\n", "apt-repository-key"),
        ("RuntimeError: CUDA error: system not yet initialized\n", "fabric-manager-down"),
        ("make[2]: *** [scripts/Makefile.build:243: /src/nvidia/nv.o] Error 1\n", "dkms-build-failed"),
        ("scripts/Makefile.build:258: recipe for target '/src/nvidia/nv.o' failed\n", "dkms-build-failed"),
        ("python: /lib/libcudnn_cnn_infer.so.8: undefined symbol: _ZN5cudnn3ops\n", "cudnn-version-mismatch"),
        (OPENED + "ImportError: op.so: undefined symbol: _ZN10tensorflow2Op\n", "python-dependency-mismatch"),
    ],
)
def test_what_touches_a_wording_decides_its_cause(log, cause):
    assert explain(log).cause == cause


@pytest.mark.parametrize(
    "error",
    [
        "make: *** [all] Error 2",
        "Error in fit(model, x) : object 'x' not found",
        "Error in py_call_impl(callable, first, second,  :",
        "Error in `keras3::fit()`:",
        "Error in `fit()`:",
        "Error in eval(expr, envir): object 'x' not found",
        "Error in model %>% fit(x) : could not find function",
        "Error in model$weights : object is not subsettable",
        "Execution halted",
        "Error in fail: no such repository",
        "make[12]: *** No rule to make target 'all'.  Stop.",
        "nvidia-container-cli: mount error: file exists",
    ],
)
def test_the_real_error_is_still_shown(error):
    assert explain(error).verdict == "unrecognised"


@pytest.mark.parametrize("name", ["libcublas.so.12", "libcudnn.so.8"])
def test_a_library_that_only_tensorrt_wants_is_no_fault(name):
    for_tensorrt = logs.unloadable(name).replace(f"'{name}'", "'libnvinfer.so.7'")
    assert explain(for_tensorrt).verdict == "unproven"
    assert explain(for_tensorrt + logs.unloadable(name)).findings[0].excerpts.keys() == {2}


@pytest.mark.parametrize("between", ["\n", " ", "\n0: "])
@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("Could not load library libcudnn_cnn_infer.so.8.", "cudnn-missing"),
        ("libcudart.so.11.0: cannot open shared object file", "cuda-library-missing"),
    ],
)
def test_tensorrts_warning_hides_no_neighbour(fault, cause, between):
    warning = logs.unloadable("libnvinfer.so.7").strip()
    assert explain(warning + between + fault).cause == explain(fault + between + warning).cause == cause
