"""The quickest way that we found to do each job with each public tool. Run by `scores.py`.

Usage: PEERS_PYTHON benchmarks/score_peers.py curves|bootstrap|command PEER FILE
"""

import sys
import time

import numpy as np

FMRS = [0.01, 0.001, 0.0001]


def score_analysis():
    from score_analysis import Scores, roc

    def work(mated, non_mated, det):
        scores = Scores(mated, non_mated)
        scores.fnr(scores.threshold_at_fpr(np.array(FMRS)))
        if det:  # its exact curve has a point for every score; these are just the corners
            roc(scores, thresholds=scores.pos)
        return scores.eer()[1]

    return work


def bob():
    import bob.measure as measure

    def work(mated, non_mated, det):
        mated, non_mated = np.sort(mated), np.sort(non_mated)
        for fmr in FMRS:
            threshold = measure.far_threshold(non_mated, mated, fmr, is_sorted=True)
            measure.farfrr(non_mated, mated, threshold)
        if det:
            measure.det(non_mated, mated, 100)
        return measure.eer(non_mated, mated, is_sorted=True)

    return work


def pyeer():
    from pyeer import eer_stats

    def work(mated, non_mated, det):
        _, fmr, fnmr = eer_stats.calculate_roc(mated, non_mated)
        for target in FMRS:
            eer_stats.get_fmr_op(fmr, fnmr, target)
        return eer_stats.get_eer_values(fmr, fnmr)[-1]

    return work


def main() -> None:
    job, peer, file = sys.argv[1:]
    work = {"score-analysis": score_analysis, "bob.measure": bob, "pyeer": pyeer}[peer]()
    if job == "command":
        import pandas as pd

        table = pd.read_csv(file)
        mated, score = (table.reference == table.probe).to_numpy(), table.score.to_numpy()
        print(work(score[mated], score[~mated], det=False))
        return
    mated, non_mated = np.load(file).values()
    work(mated[:1000], non_mated[:1000], det=True)  # bob compiles at the first call
    began = time.perf_counter(), time.process_time()
    if job == "curves":
        work(mated, non_mated, det=True)
    else:
        from score_analysis import BootstrapConfig, Scores

        def figures(scores):
            return [scores.eer()[1], *scores.fnr(scores.threshold_at_fpr(np.array(FMRS)))]

        Scores(mated, non_mated).bootstrap_metric(figures, BootstrapConfig(nb_samples=1000))
    print(time.perf_counter() - began[0], time.process_time() - began[1])


if __name__ == "__main__":
    main()
