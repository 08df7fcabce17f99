//! The `twinbench` program.

fn main() -> std::process::ExitCode {
    twinbench::main()
}
