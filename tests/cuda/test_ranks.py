"""Several GPUs: the real program and plug-in, on the emulator and its stand-in for NCCL."""
import signal

import pytest

from learner import finish
from ports import free_port
from ranks import TOLERANCE, lose_second_gpu, names_second_gpu, write_cases


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    return write_cases(tmp_path_factory.mktemp("ranks"))


@pytest.fixture
def small(cases):
    return cases[0]


@pytest.fixture
def two_workers(emulated, small, tmp_path):
    """Runs a cluster, given the cards and the flags of each worker."""
    ports = free_port(), free_port()

    def run(*workers):
        started = [emulated.within(CUDA_VISIBLE_DEVICES=cards).start(
            "train", small.model, "--data", small.data, "--out", tmp_path, *small.flags(), "--job_name", "worker",
            "--task_index", index, "--worker_hosts", ",".join(f"127.0.0.1:{port}" for port in ports), *flags)
            for index, (cards, *flags) in enumerate(workers)]
        return [finish(worker) for worker in started]
    return run


def test_a_job_with_two_gpus_matches_one_process_with_twice_the_batch(emulated, optimised, small, tmp_path):
    job = emulated.within(CUDA_VISIBLE_DEVICES="GPU-a,GPU-b", GPU_COUNT="2.000000")
    done = job.run("train", small.model, "--data", small.data, "--out", tmp_path, *small.flags())
    assert done.returncode == 0 and done.stderr == "" and "all-reduce by NCCL" in done.stdout, done
    assert small.gap(tmp_path, 2, optimised) <= TOLERANCE < small.gap(tmp_path, 1, optimised)


def test_so_do_workers_with_two_gpus_and_with_one(two_workers, optimised, small, tmp_path):
    done = two_workers(("0,1", "--num_gpus", 2), ("2",))
    assert [worker.returncode for worker in done] == [0, 0], done
    assert small.gap(tmp_path, 3, optimised) <= TOLERANCE


def test_and_a_local_cluster_whose_gradients_fill_two_buckets(emulated, optimised, cases, tmp_path):
    case = cases[1]
    done = emulated.run("cluster", case.model, "--data", case.data, "--out", tmp_path, *case.flags(),
                        "--num_workers", 2, "--num_gpus", 1)
    assert done.returncode == 0, done
    assert case.gap(tmp_path, 2, optimised) <= TOLERANCE < case.gap(tmp_path, 1, optimised)


def test_a_resumed_run_gives_every_gpu_the_checkpoint(emulated, optimised, small, tmp_path):
    saved = "--checkpoint_dir", tmp_path / "saved"
    optimised.train(small.model, small.data, *small._replace(steps=45).flags(2), *saved, "--device", "cpu")
    done = emulated.run("train", small.model, "--data", small.data, "--out", tmp_path, *small.flags(), *saved,
                        "--num_gpus", 2, CUDA_VISIBLE_DEVICES="0,1")
    assert done.returncode == 0 and "resum" in done.stdout, done
    assert small.gap(tmp_path, 2, optimised) <= TOLERANCE


def test_a_job_uses_only_the_gpus_that_it_sees_or_asks_for(emulated, small, tmp_path):
    for cards, *flags in ("0",), ("0,1", "--num_gpus", 1):
        done = emulated.run("train", small.model, "--data", small.data, "--out", tmp_path, "--train_steps", 1, *flags,
                            CUDA_VISIBLE_DEVICES=cards, GPU_COUNT="2.000000")
        assert done.returncode == 0 and "device: cuda" in done.stdout and "NCCL" not in done.stdout, done


def test_a_mix_of_cpu_and_gpu_is_refused_by_name(two_workers):
    chief, other = two_workers(("0",), ("1", "--device", "cpu"))
    assert chief.returncode == 1 and other.returncode != 0
    assert all(words in chief.stderr for words in ("worker-1", "a CPU", "a GPU", "parameter servers"))


def test_so_are_two_workers_on_one_card(two_workers):
    done = two_workers(("0",), ("0",))
    assert all(worker.returncode != 0 and "give each its own cards" in worker.stderr for worker in done), done


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGSTOP])
def test_a_rank_that_dies_or_goes_silent_is_named_and_nccl_is_aborted(emulated, small, tmp_path, ending):
    done = lose_second_gpu(emulated.within(CUDA_VISIBLE_DEVICES="0,1", NCCL_DEBUG="INFO"), small, ending, tmp_path)
    assert names_second_gpu(done) and "rank 0: Abort" in done.stderr, done


def test_parameter_servers_take_a_worker_with_two_gpus_and_need_no_nccl(emulated, without_nccl, optimised, small,
                                                                        tmp_path):
    done = without_nccl(emulated).run("cluster", small.model, "--data", small.data, "--out", tmp_path, *small.flags(),
                                      "--num_workers", 1, "--num_gpus", 2, "--num_parameter_servers", 2,
                                      "--sync_replicas")
    assert done.returncode == 0, done
    assert small.gap(tmp_path, 2, optimised) <= TOLERANCE
