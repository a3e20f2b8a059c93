from tests.public.surface import current, methods_named, promised


def test_the_public_surface_only_grows_and_only_on_purpose():
    now, before = current(), promised()
    assert not before - now, "programs written against a release need these"
    assert not now - before, "to promise these for good, run: python -m tests.public.surface"


def test_a_method_is_promised_only_for_the_class_that_the_manual_names():
    assert "watch" in methods_named("Cluster") - methods_named("DebugSession")
