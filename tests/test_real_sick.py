import treelstm


def test_the_papers_model_learns_real_sick(real_data, english, monkeypatch):
    monkeypatch.setenv("TREELSTM_DATA", str(real_data("sick").parent))
    treelstm.prepare("sick", pipeline=english)
    run = treelstm.train("sick")
    assert run.encoder_parameters == 203_400
    assert run.dev["pearson"] > 0.865
