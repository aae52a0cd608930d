//! A plugin in Rust: `rustc --crate-type=cdylib hello.rs`.
//! It has the attribute's older form, so that Debian 12's rustc 1.63 can build it.
#[no_mangle]
pub extern "C" fn mcp_main() {
    println!("hello from Rust");
}
