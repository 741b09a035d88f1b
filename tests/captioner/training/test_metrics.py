import random

import pytest
from pycocoevalcap.bleu.bleu import Bleu
from pycocoevalcap.cider.cider import Cider
from pycocoevalcap.rouge.rouge import Rouge

from captioner.training.metrics import caption_scores, rouge_recalls


@pytest.mark.parametrize("seed", range(3))
def test_scores_agree_with_coco_caption(seed):
    rng, words = random.Random(seed), "a the dog cat runs sits on red grass mat by".split()

    def variant(sentence):
        return [
            rng.choice(words) if rng.random() < 0.3 else w for w in sentence[rng.randint(0, 3) :]
        ]

    scenes = [rng.choices(words, k=rng.randint(7, 14)) for _ in range(60)]
    captions = [variant(scene) for scene in scenes]
    references = [[variant(scene) for _ in range(rng.randint(1, 5))] for scene in scenes]
    truths = {i: [" ".join(each) for each in own] for i, own in enumerate(references)}
    guesses = {i: [" ".join(caption)] for i, caption in enumerate(captions)}
    expected = [
        *Bleu().compute_score(truths, guesses)[0],
        Cider().compute_score(truths, guesses)[0],
        Rouge().compute_score(truths, guesses)[0],
    ]
    ours = list(caption_scores(captions, references).values())
    assert ours == pytest.approx([100 * score for score in expected], abs=0.1)


def test_rouge_recalls_of_a_hand_computed_case():
    recalls = rouge_recalls("a dog on red grass".split(), "a red dog on grass".split())
    assert recalls == {"rouge_1": 1, "rouge_2": 0.25, "rouge_l": 0.8}
