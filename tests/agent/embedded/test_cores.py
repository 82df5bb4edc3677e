from abs_agent.models.embedded.cores import tuned_environment


def test_tuning_leaves_the_users_own_choices_alone():
    assert tuned_environment({"HOME": "here"}) == {
        "HOME": "here",
        "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
        "OMP_WAIT_POLICY": "passive",
        "GOMP_SPINCOUNT": "10000",
    }
    chosen = {"OMP_WAIT_POLICY": "active", "GLIBC_TUNABLES": ""}
    assert tuned_environment(chosen) == chosen
