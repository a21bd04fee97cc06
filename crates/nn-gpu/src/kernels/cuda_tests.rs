//! Compiles the CUDA forms of all the kernels, which needs NVRTC and CUDA's headers but no GPU.

use cubecl::cuda::{CudaCompiler, CudaRuntime, install};
use cubecl::prelude::*;
use cubecl::{Compiler, ExecutionMode};
use cudarc::nvrtc::{CompileOptions, compile_ptx_with_opts};
use nn_core::Activation::{Relu, Silu, Softmax};

use super::formulas::Objective::CrossEntropy;
use super::update::Slots;
use super::{fused, random, tiled, update, whole_rows};
use crate::block::{Arithmetic, THREADS};
use crate::device::{Limits, with_element};
use crate::dropout::Rate;
use crate::fused::Plan;
use crate::layout::Layout;
use crate::optimizer::{Step, StepExpand};
use crate::purpose::{Extras, Purpose};
use crate::tiled::Stage;

const HOPPER: Limits = Limits { shared_bytes: 227 << 10, processors: 132, launch_rows: usize::MAX };
const INSTRUCTIONS: [(Arithmetic, &str); 3] = [
    (Arithmetic::Plain, "fma.rn.f32"),
    (Arithmetic::Split, "m16n8k8.row.col.f32.tf32.tf32.f32"),
    (Arithmetic::Half, "m16n8k16.row.col.f32.f16.f16.f32"),
];

type Argument<T> = <T as CubeType>::ExpandType;

fn input<T: CubePrimitive + 'static>(builder: &mut KernelBuilder) -> Argument<Array<T>> {
    <Array<T> as LaunchArg>::expand(&ArrayCompilationArg { inplace: None }, builder)
}

fn output<T: CubePrimitive + 'static>(builder: &mut KernelBuilder) -> Argument<Array<T>> {
    <Array<T> as LaunchArg>::expand_output(&ArrayCompilationArg { inplace: None }, builder)
}

fn index(builder: &mut KernelBuilder) -> Argument<usize> {
    <usize as LaunchArg>::expand(&(), builder)
}

fn word(builder: &mut KernelBuilder) -> Argument<u32> {
    <u32 as LaunchArg>::expand(&(), builder)
}

fn float(builder: &mut KernelBuilder) -> Argument<f32> {
    <f32 as LaunchArg>::expand(&(), builder)
}

fn keys(builder: &mut KernelBuilder) -> Argument<Sequence<u32>> {
    <Sequence<u32> as LaunchArg>::expand(&[(); 6].into_iter().collect(), builder)
}

fn no_keys(builder: &mut KernelBuilder) -> Argument<Sequence<u32>> {
    <Sequence<u32> as LaunchArg>::expand(&[(); 0].into_iter().collect(), builder)
}

fn step(builder: &mut KernelBuilder) -> Argument<Step> {
    StepExpand {
        row_weight: float(builder),
        beta1: float(builder),
        one_minus_beta1: float(builder),
        beta2: float(builder),
        one_minus_beta2: float(builder),
        keep: float(builder),
        rate_g: float(builder),
        rate_m: float(builder),
        epsilon: float(builder),
        normalizes: float(builder),
        shrink: float(builder),
    }
}

/// The PTX of a kernel, given its address type, what makes each argument, and its constants.
macro_rules! ptx {
    ($addresses:ident, $kernel:expr, [$($make:ident),*] $(, $constant:expr)*) => {
        compile(AddressType::$addresses, |builder| {
            ptx!(@ builder, $kernel, [$($make)*], [], [$($constant),*]);
        })
    };
    // Making an argument needs the builder, so each goes into a variable before the call.
    (@ $builder:ident, $kernel:expr, [$make:ident $($rest:ident)*], [$($made:ident)*], $end:tt) => {
        let made = $make($builder);
        ptx!(@ $builder, $kernel, [$($rest)*], [$($made)* made], $end);
    };
    (@ $builder:ident, $kernel:expr, [], [$($made:ident)*], [$($constant:expr),*]) => {
        $kernel(&mut $builder.scope, $($made,)* $($constant),*);
    };
}

fn compile(addresses: AddressType, expand: impl FnOnce(&mut KernelBuilder)) -> String {
    let settings = KernelSettings::default().cube_dim(CubeDim::new_1d(THREADS as u32));
    let mut builder = KernelBuilder::default();
    builder.runtime_properties(CudaRuntime::target_properties());
    addresses.register(&mut builder.scope);
    expand(&mut builder);
    let (kernel, mode) = (builder.build(settings.kernel_name("tested")), ExecutionMode::Unchecked);
    let source = CudaCompiler::default().compile(
        kernel,
        &Default::default(),
        mode,
        addresses.unsigned_type(),
    );
    let headers = [install::include_path(), install::cccl_include_path()];
    let include_paths = headers.map(|path| path.display().to_string()).into();
    let options = CompileOptions { arch: Some("compute_90"), include_paths, ..Default::default() };
    let source = source.expect("cubecl can express the kernel").to_string();
    compile_ptx_with_opts(source, options).unwrap_or_else(|error| panic!("{error}")).to_src()
}

fn all_extras() -> Extras {
    Extras { is_weighted: true, input_dropout: Rate::new(0.1), dropout: Rate::new(0.2) }
}

#[test]
#[rustfmt::skip]
fn fused_kernels_compile_to_each_arithmetic() {
    let layout = Layout::new(&[30, 128, 64, 10]);
    for (arithmetic, instruction) in INSTRUCTIONS {
        let plan = |purpose| {
            let activations = [Relu, Silu, Softmax];
            Plan::new(&layout, &activations, arithmetic, HOPPER, (purpose, 65_536)).unwrap()
        };
        let [plain, full] = [Extras::default(), all_extras()].map(Purpose::Training).map(plan);
        let kernels = with_element!(arithmetic, E => [
            ptx!(U64, fused::predict::expand::<E>,
                [input, input, input, output, output, index, index], plan(Purpose::Prediction)),
            ptx!(U64, fused::gradient::expand::<E>,
                [input, input, input, input, input, output, no_keys, index, index],
                CrossEntropy, plain),
            ptx!(U64, fused::gradient::expand::<E>,
                [input, input, input, input, input, output, keys, index, index],
                CrossEntropy, full),
        ]);
        assert!(kernels.iter().all(|ptx| ptx.contains(instruction)), "{arithmetic:?}");
    }
}

#[test]
#[rustfmt::skip]
fn tiled_kernels_compile_to_each_arithmetic() {
    let (layout, extras) = (Layout::new(&[784, 512, 256, 10]), all_extras());
    for (arithmetic, instruction) in INSTRUCTIONS {
        let purpose = (Purpose::Training(extras), 4096);
        let stages = Stage::all(&layout, &[Relu, Softmax, Softmax], arithmetic, HOPPER, purpose);
        let (hidden, softmax, last) = (stages[0], stages[1], stages[2]);
        let (products, others) = with_element!(arithmetic, E => (
            [hidden, last].map(|stage| [
                ptx!(U64, tiled::forward::expand::<E>,
                    [input, input, input, output, output, output, keys, index, index], stage),
                ptx!(U64, tiled::backward_to_input::expand::<E>,
                    [input, input, input, output], stage.activation, stage),
                ptx!(U64, tiled::backward_to_parameters::expand::<E>,
                    [input, input, input, input, output, index, index], stage),
            ]),
            [
                ptx!(U64, whole_rows::gather::expand::<E>,
                    [input, input, output, keys, index, index, index, index],
                    784, true, extras.input_dropout),
                ptx!(U64, whole_rows::softmax_forward::expand::<E>,
                    [output, output, output, keys, index, index], softmax),
                ptx!(U64, whole_rows::softmax_backward::expand::<E>, [input, output, index], 128),
                ptx!(U64, whole_rows::loss::expand::<E>,
                    [input, input, output, output, index, index, index], CrossEntropy, true, last),
                ptx!(U64, whole_rows::answer::expand,
                    [output, output, output, index, index, index], last),
            ],
        ));
        let products = products.as_flattened();
        assert!(products.iter().all(|ptx| ptx.contains(instruction)), "{arithmetic:?}");
        assert!(others.iter().all(|ptx| ptx.contains("st.global")), "{arithmetic:?}");
    }
}

#[test]
#[rustfmt::skip]
fn the_kernels_of_a_step_compile() {
    let mut kernels = vec![
        ptx!(U32, random::shuffle::expand, [output, word, word, word]),
        ptx!(U32, update::find_clip::expand, [input, output, float, index, index]),
    ];
    for (is_spread, arithmetic) in [(false, Arithmetic::Plain), (true, Arithmetic::Half)] {
        let (clips, decays, sparse) = (true, true, 256);
        let slots = Slots { all: 576, weights: 512, tally: 544, is_spread, clips, decays, sparse };
        kernels.extend(with_element!(arithmetic, E => [
            ptx!(U32, update::find_largest::expand, [input, output, index, index], slots),
            ptx!(U32, update::sum_squares::expand, [input, input, output, index, index], slots),
            ptx!(U32, update::update::expand::<E>,
                [input, input, input, output, output, output, output, step, index, index], slots),
        ]));
    }
    assert!(kernels.iter().all(|ptx| ptx.contains("st.global") || ptx.contains(".max.u32")));
}
