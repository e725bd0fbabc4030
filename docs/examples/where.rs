//! Usage: where BINARY ADDRESS
//!
//! Writes BINARY.symdex, and prints the frames at a hexadecimal address.

use std::ffi::{CStr, CString};
use std::os::raw::{c_char, c_int, c_uint, c_void};
use std::{env, mem, process, ptr};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// symdex_error
#[repr(C)]
struct Error {
    status: c_int,
    message: [c_char; 1020],
}

/// symdex_frame
#[repr(C)]
struct Frame {
    name: *const c_char,
    file: *const c_char,
    start_file: *const c_char,
    start_address: u64,
    line: u32,
    column: u32,
    discriminator: u32,
    start_line: u32,
    flags: u32,
    instance: u32,
    reserved: [u64; 3],
}

/// A prefix of symdex_convert_options. Fields past `size` take their defaults.
#[repr(C)]
#[derive(Default)]
struct ConvertOptions {
    size: usize,
    flags: c_uint,
    detail: c_int,
    thread_count: c_uint,
    max_memory: usize,
}

#[link(name = "symdex_convert")]
#[link(name = "symdex")]
extern "C" {
    fn symdex_convert_file(
        input_path: *const c_char,
        output_path: *const c_char,
        options: *const ConvertOptions,
        error: *mut Error,
    ) -> c_int;
    fn symdex_open(
        path: *const c_char,
        options: *const c_void,
        error: *mut Error,
        index: *mut *mut c_void,
    ) -> c_int;
    fn symdex_lookup(
        index: *const c_void,
        address: u64,
        flags: c_uint,
        frames: *mut Frame,
        capacity: usize,
        count: *mut usize,
    ) -> c_int;
    fn symdex_close(index: *mut c_void);
    fn symdex_status_text(status: c_int) -> *const c_char;
}

/// `text` must point to a terminated string, which need not be UTF-8.
unsafe fn copy_string(text: *const c_char) -> String {
    CStr::from_ptr(text).to_string_lossy().into_owned()
}

fn call_with_error(call: impl FnOnce(&mut Error) -> c_int) -> Result<()> {
    let mut error = Error {
        status: 0,
        message: [0; 1020],
    };
    match call(&mut error) {
        0 => Ok(()),
        _ => Err(unsafe { copy_string(error.message.as_ptr()) }.into()),
    }
}

fn convert_file(input_path: &CStr, output_path: &CStr) -> Result<()> {
    let options = ConvertOptions {
        size: mem::size_of::<ConvertOptions>(),
        max_memory: 256 << 20,
        ..Default::default()
    };
    call_with_error(|error| unsafe {
        symdex_convert_file(input_path.as_ptr(), output_path.as_ptr(), &options, error)
    })
}

struct Index(*mut c_void);

impl Index {
    fn open(path: &CStr) -> Result<Self> {
        let mut index = ptr::null_mut();
        call_with_error(|error| unsafe {
            symdex_open(path.as_ptr(), ptr::null(), error, &mut index)
        })?;
        Ok(Self(index))
    }

    /// The frames' strings are valid until the index is dropped.
    fn lookup_frames(&self, address: u64) -> Result<Vec<Frame>> {
        let mut depth = 8;
        loop {
            let capacity = depth;
            let mut frames = Vec::with_capacity(capacity);
            let status = unsafe {
                symdex_lookup(
                    self.0,
                    address,
                    0,
                    frames.as_mut_ptr(),
                    capacity,
                    &mut depth,
                )
            };
            if status != 0 {
                return Err(unsafe { copy_string(symdex_status_text(status)) }.into());
            }
            if depth <= capacity {
                unsafe { frames.set_len(depth) };
                return Ok(frames);
            }
        }
    }
}

impl Drop for Index {
    fn drop(&mut self) {
        unsafe { symdex_close(self.0) }
    }
}

fn print_frames(binary_path: &str, address: &str) -> Result<()> {
    let address = u64::from_str_radix(address.trim_start_matches("0x"), 16)?;
    let index_path = CString::new(format!("{binary_path}.symdex"))?;
    convert_file(&CString::new(binary_path)?, &index_path)?;
    let index = Index::open(&index_path)?;
    for frame in index.lookup_frames(address)? {
        let (name, file) = unsafe { (copy_string(frame.name), copy_string(frame.file)) };
        println!("{name} at {file}:{}", frame.line);
    }
    Ok(())
}

fn main() {
    let result = match &env::args().collect::<Vec<_>>()[..] {
        [_, binary_path, address] => print_frames(binary_path, address),
        _ => Err("usage: where BINARY ADDRESS".into()),
    };
    if let Err(error) = result {
        eprintln!("{error}");
        process::exit(1);
    }
}
