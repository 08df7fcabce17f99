fn main() -> std::process::ExitCode {
    twinbench::main_with(twinbench_example_own_procedure::procedures())
}
