"""WebGPU runs for real: on this machine's GPU, or else on a software adapter."""

import json
import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import arduo
from arduo.cli.main import main
from arduo_services.embedding import gpu_encoder, gpu_probe
from arduo_services.embedding.devices import Device
from arduo_services.embedding.encoder import Window
from arduo_services.embedding.registry import Registry
from arduo_services.inference import cuda, webgpu
from arduo_services.inference.session import Session
from arduo_services.runtime.store import Store
from benchmarks.software_adapter import software_adapter

TEXTS = ["Run", "Owls hunt at dusk.", "the kiln cooled, " * 9]


@pytest.fixture(scope="module")
def adapter():
    variables = {} if webgpu.is_expected() else software_adapter()
    if not find_spec("onnxruntime_ep_webgpu") or not (variables or webgpu.is_expected()):
        if os.environ.get("ARDUO_TEST_WEBGPU"):
            pytest.fail("WebGPU needs its plug-in, and a GPU or Chromium")
        pytest.skip("needs the WebGPU plug-in, and a GPU or Chromium")
    with pytest.MonkeyPatch.context() as patch:
        for name, value in variables.items():
            patch.setenv(name, value)
        yield


@pytest.fixture(scope="module")
def on_webgpu(adapter, client):
    return arduo.Client(device="webgpu")


@pytest.fixture(scope="module")
def registry(adapter, client):
    return Registry(Store(), "webgpu")


def vectors(client, texts, **options):
    return np.stack(client.embed(texts, **options)["vector"])


def on_cpu(name, precision="fp32"):
    return Registry(Store(), "cpu").load(name, precision)[1]


def test_webgpu_agrees_with_the_cpu_on_every_layer(on_webgpu, client, encoder):
    found = on_webgpu.embed(TEXTS, encoder=encoder, layers="all")
    assert "in fp32 on webgpu" in found.attrs["notes"][0]
    expected = vectors(client, TEXTS, encoder=encoder, layers="all")
    np.testing.assert_allclose(np.stack(found["vector"]), expected, atol=1e-5)


def test_targets_in_several_windows_and_layers_in_the_order_asked(on_webgpu, client, encoders):
    long = "the kiln cooled, " * 20 + "to a committee"
    rows = [(long, "committee"), (long, "the kiln"), (long, "cooled"), ("Owls hunt", "hunt")]
    targets = pd.DataFrame(rows, columns=["text", "target"])
    options = {"encoder": encoders["bert"], "pooling": "target", "layers": [1, 0]}
    found, expected = (vectors(each, targets, **options) for each in (on_webgpu, client))
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_callers_that_share_batches_get_their_own_layers_and_numbers(registry, encoders):
    _, encoder = registry.load(encoders["bert"], "fp32")
    windows = [Window(list(range(4, 7 + 3 * n)), [n % 2], [0, 1], [1, 3]) for n in range(4)]
    with ThreadPoolExecutor(4) as pool:
        apart = list(pool.map(lambda window: encoder.sums([window])[0], windows))
    np.testing.assert_allclose(encoder.sums(windows), apart, atol=1e-5)
    np.testing.assert_allclose(apart, on_cpu(encoders["bert"]).sums(windows), atol=1e-5)


def test_an_fp16_export_runs_whether_or_not_the_adapter_has_fp16(on_webgpu, client, encoders):
    options = {"encoder": encoders["albert"], "layers": 1}
    found = vectors(on_webgpu, TEXTS[:2], precision="fp16", **options)
    np.testing.assert_allclose(found, vectors(client, TEXTS[:2], **options), atol=2e-2)


def test_int8_stays_on_the_cpu_and_says_so(on_webgpu):
    assert "in int8 on cpu" in on_webgpu.embed("Run").attrs["notes"][0]


def test_a_pass_is_all_on_the_gpu_and_a_nan_stays_in_its_window(registry, encoders, tmp_path):
    _, encoder = registry.load(encoders["bert"], "fp32")
    options = onnxruntime.SessionOptions()
    options.enable_profiling, options.profile_file_prefix = True, str(tmp_path / "profile")
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.add_provider_for_devices([webgpu.device()], webgpu.OPTIONS)
    session = onnxruntime.InferenceSession(encoder.graph([2]), options)
    windows = [Window([5], [2], [0], [1]), Window([4, 6, 7], [2], [0], [3])]
    distinct, inputs = gpu_encoder.graph_inputs(windows, np.float32)
    inputs["subwords"] = encoder.vocabulary.vectors(distinct)
    inputs["subwords"][0] = np.nan
    (sums,) = session.run(None, inputs)
    assert np.isfinite(sums).all(axis=1).tolist() == [True, False]

    session.end_profiling()
    (profile,) = tmp_path.iterdir()
    nodes = [event["args"] for event in json.loads(profile.read_text()) if event["cat"] == "Node"]
    assert {node["provider"] for node in nodes} == {webgpu.PROVIDER}
    kinds = Counter(node["op_name"] for node in nodes)
    assert kinds["Softmax"] == 2  # one for each layer asked for, and none for the third
    assert not [kind for kind in kinds if kind.startswith("Memcpy")]


def test_a_graph_that_would_fall_back_to_the_cpu_is_refused(registry, encoders):
    with_loop = on_cpu(encoders["bert"])._stored.file("layer1.onnx")
    with pytest.raises(arduo.ArduoError, match="fallback to CPU"):
        Session(with_loop, device="webgpu", as_written=True)


@pytest.mark.parametrize(("real", "tolerance"), [(np.float32, 1e-5), (np.float16, 3e-2)])
def test_the_graph_for_cuda_gives_the_same_numbers_on_a_cpu(client, encoder, real, tolerance):
    expected = on_cpu(encoder)
    for_cuda = gpu_encoder.GpuEncoder(expected._stored, "cuda", real)
    windows = [Window(list(range(4, 4 + n)), [3], [0, 1], [1, 3]) for n in (3, 41)]
    distinct, inputs = gpu_encoder.graph_inputs(windows, real)
    subwords = expected.vocabulary.vectors(distinct).astype(real)
    (found,) = Session(for_cuda.graph([3])).run(subwords=subwords, **inputs)
    np.testing.assert_allclose(found, np.vstack(expected.sums(windows))[:, 0], atol=tolerance)


def test_albert_keeps_one_copy_of_its_layer(client, encoders):
    encoder = gpu_encoder.GpuEncoder(on_cpu(encoders["albert"])._stored, "cuda", np.float32)

    def matrices(depth):
        graph = onnx.load_model_from_string(encoder.graph([depth])).graph
        return sum(len(tensor.dims) == 2 for tensor in graph.initializer)

    assert matrices(3) == matrices(1)


@given(st.lists(st.integers(1, 600), min_size=1), st.integers(0, 2000))
def test_parts_hold_each_window_once_with_bounded_padding(sizes, most):
    sizes.sort()
    parts = [sizes[part] for part in gpu_encoder._of_like_size(sizes, most)]
    assert [size for part in parts for size in part] == sizes
    assert all(len(part) * max(part) - sum(part) <= most for part in parts)


def test_auto_never_picks_a_software_adapter(adapter, monkeypatch):
    if not os.environ.get("ORT_WEBGPU_EP_ALLOW_SOFTWARE_ADAPTER") or cuda.is_expected():
        pytest.skip("this machine has a GPU")
    assert Device("auto").name == "cpu"
    display = SimpleNamespace(device=SimpleNamespace(type=onnxruntime.OrtHardwareDeviceType.GPU))
    monkeypatch.setattr(webgpu, "_devices", lambda: [display])  # as a virtual machine lists one
    assert not webgpu.is_expected()


def test_auto_passes_over_a_gpu_that_gives_wrong_numbers(monkeypatch, caplog):
    monkeypatch.setattr(cuda, "is_expected", lambda: False)
    monkeypatch.setattr(webgpu, "is_expected", lambda: True)
    monkeypatch.setattr(gpu_probe, "_trial", lambda device, _: np.float32(device == "cpu"))
    assert Device("auto").name == "cpu"
    assert "other numbers than the CPU" in caplog.text


def test_auto_starts_no_gpu_for_the_bundled_encoder(client, monkeypatch):
    monkeypatch.setattr(cuda, "is_expected", lambda: pytest.fail("it looked for a GPU"))
    assert len(arduo.Client(device="auto").score("Owls hunt at dusk.")) == 1


@pytest.mark.skipif(cuda.is_expected(), reason="CUDA is here")
def test_asking_for_cuda_without_it_is_an_error(monkeypatch, capsys):
    for command in (["embed", "--text", "Run"], ["score", "--text", "Run"]):
        assert main([*command, "--device", "cuda"])
        assert "CUDA cannot be used" in capsys.readouterr().err
    monkeypatch.setenv("ARDUO_DEVICE", "cuda")
    with pytest.raises(arduo.ArduoError, match="CUDA cannot be used"):
        arduo.Client().embed("Run")


def driver(status=0, version=13_000):
    def write_version(reference):
        reference._obj.value = version

    return SimpleNamespace(cuInit=lambda _: status, cuDriverGetVersion=write_version)


@pytest.mark.parametrize(
    ("loaded", "installed", "found", "cause"),
    [
        (False, False, driver(), r"CPUs alone; run: pip install '.\[cuda\]'"),
        (False, True, driver(), "CPU build was installed over"),
        (True, True, None, "no NVIDIA driver"),
        (True, True, driver(status=100), "shows no GPU"),
        (True, True, driver(status=803), "CUDA error 803"),
        (True, True, driver(version=12_080), "supports CUDA 12, and onnxruntime-gpu needs 13"),
        (True, True, driver(), "libcublas.so.13 cannot be loaded"),
    ],
)
def test_what_cuda_lacks_is_named(monkeypatch, capsys, loaded, installed, found, cause):
    monkeypatch.setattr(cuda, "_is_loaded", lambda: loaded)
    monkeypatch.setattr(cuda, "_is_installed", lambda: installed)
    monkeypatch.setattr(cuda, "_driver", lambda: found)
    monkeypatch.setattr(onnxruntime, "cuda_version", "13.0")
    complaint = "Failed to load libcublas.so.13: libcublas.so.13: cannot open shared object file"
    monkeypatch.setattr(onnxruntime, "preload_dlls", lambda: print(complaint))
    cuda.prepare.cache_clear()
    with pytest.raises(arduo.ArduoError, match=cause):
        Device("cuda")
    assert not capsys.readouterr().out
