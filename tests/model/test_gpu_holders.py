from llview_tui.model.elements import GpuSet
from llview_tui.model.gpu_holders import gpu_holders
from tests.support.elements import job, node, snapshot


def mixed(name, t4, v100):
    sets = (GpuSet("t4", 2, t4), GpuSet("v100", 2, v100))
    return node(name, gpus=4, gpus_used=3 if t4 is None else t4 + v100, gpu_sets=sets)


def plain(name, used, kind="a100"):
    return node(name, gpus=4, gpus_used=used, gpu_kind=kind)


def held(jobs, nodes):
    return [one[:5] for one in gpu_holders(snapshot(jobs, nodes))]


def test_a_users_jobs_add_up_and_a_suspended_one_has_no_end():
    jobs = [
        job(1, gpus=2, nodes="a", due=50),
        job(2, gpus=1, nodes="b", due=90),
        job(3, gpus=1, nodes="b", due=70, user="bob"),
        job(4, "SUSPENDED", gpus=1, nodes="b", user="bob"),
        job(5, "PENDING", gpus=4),
        job(6, "DONE", gpus=4, nodes="a"),
    ]
    assert gpu_holders(snapshot(jobs, [plain("a", 2), plain("b", 3)])) == [
        ("ada", "a100", 3, "a,b", ("1", "2"), 50, 90),
        ("bob", "a100", 2, "b", ("3", "4"), 70, None),
    ]


def test_the_kind_is_told_only_where_it_is_certain():
    one, both = [job(1, gpus=2, nodes="a")], [job(1, gpus=2, nodes="a,b")]
    assert held(one, [mixed("a", 0, 2)])[0][1] == "v100"
    assert held(one, [mixed("a", 1, 1)])[0][1] is None
    assert held(both, [plain("a", 1), plain("b", 1, "h100")]) == [("ada", None, 2, "a,b", ("1",))]
    assert held(one, []) == [("ada", None, 2, "a", ("1",))]


def test_what_no_listed_job_holds_is_hidden():
    jobs = [job(1, gpus=1, nodes="a"), job(2, gpus=1, nodes="m")]
    nodes = [plain("a", 1), plain("b", 3), mixed("m", 2, 2), mixed("u", None, None)]
    assert held(jobs, nodes)[2:] == [("", None, 6, "m,u", ()), ("", "a100", 3, "b", ())]
