fn main() -> std::process::ExitCode {
    harness::run(&[("sign-aws-lc", bench_auth::sign_against_cloudflare)])
}
