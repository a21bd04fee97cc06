//! IDX files, plain or packed.

#![no_main]

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    match nn_data::Idx::read(file, "data") {
        Ok(idx) => assert_eq!(idx.to_matrix(|x| x).len(), idx.shape().iter().product()),
        Err(error) => assert!(error.to_string().starts_with("data")),
    }
});
