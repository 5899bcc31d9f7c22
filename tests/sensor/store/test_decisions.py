import os

import pytest

from chameleon_sensor.errors import UserError
from chameleon_sensor.records.rule import Policy, Rule, Scope
from chameleon_sensor.store.decisions import (
    add_rule,
    add_verdict,
    name_device,
    read_decisions,
    read_verdicts,
    remove_rule,
    stamp,
)
from tests.support.sample_incident import START, incident


def test_a_rule_is_kept_once_and_removed_by_a_prefix(tmp_path):
    add_rule(tmp_path, Rule(port=22, comment="first"))
    rule = add_rule(tmp_path, Rule(port=22, comment="second"))
    assert read_decisions(tmp_path).rules == [rule]
    with pytest.raises(UserError, match="no rule"):
        remove_rule(tmp_path, "z")
    assert remove_rule(tmp_path, rule.id[:3]) == rule
    assert read_decisions(tmp_path).rules == []


def test_a_second_verdict_takes_back_only_the_rules_of_the_first(tmp_path):
    own = add_rule(tmp_path, Rule(port=22))
    add_verdict(tmp_path, incident(1), "dismissed", rules=[Rule(port=22), Rule(name="odd\x1bname")])
    assert len(read_decisions(tmp_path).rules) == 2
    verdict = add_verdict(tmp_path, incident(1), "resolved", "reflashed")
    assert read_decisions(tmp_path).rules == [own]
    assert read_verdicts(tmp_path) == {incident(1).id: verdict}
    assert read_verdicts(tmp_path, ["other"]) == {}


def test_decisions_are_laid_over_the_files_policy(tmp_path):
    name_device(tmp_path, "AA-BB-CC-00-11-22", " Porch  camera ")
    name_device(tmp_path, "10.0.0.9", "Gone")
    name_device(tmp_path, "10.0.0.9", None)
    rule = add_rule(tmp_path, Rule(port=2))
    add_verdict(tmp_path, incident(0), "resolved")
    mac = "aa:bb:cc:00:11:22"
    policy = Policy(scopes=(Scope(match=mac, name="Old", action="list"),), rules=(Rule(port=1),))
    assert read_decisions(tmp_path).over(policy) == Policy(
        scopes=(Scope(match=mac, name="Porch camera", action="list"),),
        rules=(Rule(port=1), rule),
        closed={incident(0).id: START + 20},
    )


def test_the_stamp_moves_with_writes_only(tmp_path):
    before = stamp(tmp_path)
    add_rule(tmp_path, Rule(port=1))
    after = stamp(tmp_path)
    read_decisions(tmp_path)
    assert before != after == stamp(tmp_path)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can write into another user's folder")
def test_what_root_writes_belongs_to_the_service(tmp_path):
    os.chown(tmp_path, 12345, 23456)
    add_rule(tmp_path, Rule(port=1))
    assert {(file.stat().st_uid, file.stat().st_gid) for file in tmp_path.iterdir()} == {(12345, 23456)}
