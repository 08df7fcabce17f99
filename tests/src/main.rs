//! The same program as `twinbench`.

fn main() -> std::process::ExitCode {
    twinbench::main()
}
