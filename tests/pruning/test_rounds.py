import pytest
import torch

from captioner.errors import EarsightError
from pruning.cost import Prices, map_costs
from pruning.cut import surviving
from pruning.rounds import rounds
from pruning.settings import Pruning
from pruning.trial import Trial

QUICK = {"maps_a_round": 12, "pool": 12, "evaluation_photos": 4, "oracle_photos": 2}


@pytest.fixture
def trained(trained):
    trained.encoder.full_widths = tuple(trained.encoder.widths)
    return trained


@pytest.fixture
def pruned(trained, corpus, lessons):
    def networks(fine_tune=lambda network: None, **settings):
        return list(rounds(trained, corpus.photos, lessons, Pruning(**QUICK | settings), fine_tune))

    return networks


@pytest.mark.parametrize("ranking", ["single", "overlap", "overlap-oracle", "random"])
def test_rounds_reach_the_target_and_record_the_original_maps(ranking, trained, pruned):
    target, tuned = 0.6 * trained.encoder.multiply_adds(trained.encoder.widths), []
    limits = {"width_multiple": 2, "layer_share": 0.2, "least_share": 0.5, "cost": Prices()}
    last = pruned(tuned.append, multiply_adds=target, ranking=ranking, **limits)[-1]

    records = last.provenance.rounds
    assert len(tuned) == len(records) > 1
    assert 0.9 * target < records[-1].multiply_adds <= target
    assert {each.ranking for each in records} == {ranking}
    assert all(width % 2 == 0 and width >= 8 for width in last.encoder.widths)
    for block, numbers in enumerate(surviving(last.encoder, last.provenance)):
        assert torch.equal(
            last.encoder.layer(block).bias, trained.encoder.layer(block).bias[numbers]
        )


def test_a_target_out_of_reach_is_an_error_and_not_an_endless_loop(pruned):
    with pytest.raises(EarsightError, match="out of reach"):
        pruned(multiply_adds=1, ranking="single", least_share=15 / 16)


def test_the_round_that_loses_too_much_cider_is_undone(trained, pruned):
    def ruin_the_second(network):
        if len(network.provenance.rounds) == 2:
            network.decoder.mix.weight.data.zero_()

    (kept,) = pruned(ruin_the_second, cider_lost=0.5, scored_photos=12, maps_a_round=1, pool=1)
    assert (
        kept.provenance.rounds[0].scores["cider"] > trained.provenance.first_scores["cider"] / 2 > 0
    )


def test_rounds_stop_at_a_latency(pruned, monkeypatch):
    monkeypatch.setattr(
        "pruning.rounds.trial",
        lambda network, *_: Trial([], {"latency_ms": sum(network.encoder.widths)}),
    )
    networks = pruned(latency_ms=190, scored_photos=1, ranking="single")
    assert [sum(network.encoder.widths) for network in networks] == [196, 184]


def test_a_map_costs_its_own_filter_and_the_weights_that_read_it(trained):
    costs = map_costs(trained.encoder, Prices())
    assert (costs[0], costs[-1]) == (32 * 32 * 9 * (3 + 16), 2 * 2 * 9 * 16)
