//! The exported Rust, for `time.c` to call.

mod model {
    include!(concat!(env!("BUILT"), "/model.rs"));
}

#[unsafe(no_mangle)]
pub extern "C" fn in_rust(x: &[f32; 16], y: &mut [f32; 4]) {
    let [x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14, x15, x16] = *x;
    let input =
        model::Input { x1, x2, x3, x4, x5, x6, x7, x8, x9, x10, x11, x12, x13, x14, x15, x16 };
    let model::Output { y1, y2, y3, y4 } = model::predict(&input);
    *y = [y1, y2, y3, y4];
}
