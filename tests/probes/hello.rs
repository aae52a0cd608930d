//! A plugin in Rust: `rustc --crate-type=cdylib hello.rs`.
#[no_mangle]
pub extern "C" fn mcp_main() {
    println!("hello from Rust");
}
