"""examples/gpt2.py gives the answers of the transformers library."""

import os
import runpy

import numpy as np
import pytest
from support import ROOT, needs_opencl

import clarray as xp

EXAMPLE = runpy.run_path(str(ROOT / "examples" / "gpt2.py"))
GPT2 = EXAMPLE["GPT2"]
PROMPT = [64, 66, 35, 84, 93, 57, 3, 18]


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """Return a folder that holds a small model with random weights."""
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    torch.manual_seed(0)
    sizes = {"vocab_size": 101, "n_positions": 300, "n_embd": 64, "n_layer": 2, "n_head": 2}
    config = transformers.GPT2Config(**sizes, bos_token_id=None, eos_token_id=None)
    model = transformers.GPT2LMHeadModel(config)
    for parameter in model.parameters():
        parameter.data += 0.2 * torch.randn_like(parameter)
    folder = tmp_path_factory.mktemp("gpt2")
    model.save_pretrained(folder)
    return folder


def compare_with_transformers(folder, count):
    torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
    theirs = transformers.GPT2LMHeadModel.from_pretrained(folder).eval()
    with torch.no_grad():
        prompt = torch.tensor([PROMPT])
        text = theirs.generate(prompt, max_new_tokens=count, do_sample=False, eos_token_id=None)
        expected = theirs(text).logits[0].numpy()
    text, files = text[0].tolist(), EXAMPLE["read"](folder)

    def logits(model):
        """Take the prompt at once, and the other tokens one by one."""
        cache = model.new_cache(len(text))
        steps = [(PROMPT, 0), *(([text[i]], i) for i in range(len(PROMPT), len(text)))]
        return np.vstack([np.asarray(model.logits(model.states(t, cache, i))) for t, i in steps])

    model = GPT2(xp, *files)
    assert PROMPT + list(model.generate(PROMPT, count)) == text
    np.testing.assert_allclose(logits(model), expected, 0, 1e-3)
    halves = logits(GPT2(xp, *files, "float16"))
    assert halves.dtype == np.float16
    np.testing.assert_allclose(halves, expected, 0, 0.01 * abs(expected).max())


def test_a_small_model(tiny):
    compare_with_transformers(tiny, 6)


@pytest.mark.skipif(not os.environ.get("CLARRAY_TEST_DOWNLOADS"), reason="downloads 350 MB")
def test_distilgpt2():
    compare_with_transformers(EXAMPLE["find"]("distilbert/distilgpt2"), 50)


@needs_opencl
def test_a_growing_cache_needs_no_new_kernel(tiny):
    steps = GPT2(xp, *EXAMPLE["read"](tiny)).generate(PROMPT, 140)
    for _ in range(10):  # a GPU has other kernels for rows that are whole vectors
        next(steps)
    before = set(xp.empty(0).device.context.programs)
    assert len(list(steps)) == 130
    assert set(xp.empty(0).device.context.programs) <= before
