from llview_tui.model.launch_check import doubts
from llview_tui.model.offer import AccountOffer, Offer


def test_a_qos_is_doubted_only_if_the_chosen_account_lacks_it():
    accounts = [AccountOffer(name="a", qos=("normal",)), AccountOffer(name="b", qos=("long",))]
    offer = Offer(definitions=(), accounts=accounts, defaults={"account": "a"})
    assert not list(doubts(offer, {"account": "b", "qos": "long"}))
    (doubt,) = doubts(offer, {"qos": "long"})
    assert "no QoS long, only normal" in doubt
