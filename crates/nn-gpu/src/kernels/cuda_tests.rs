//! Compiles the CUDA forms of the fused kernels, which needs NVRTC and CUDA's headers but no GPU.

use cubecl::cuda::{CudaCompiler, CudaRuntime, install};
use cubecl::prelude::*;
use cubecl::{Compiler, ExecutionMode};
use cudarc::nvrtc::{CompileOptions, compile_ptx_with_opts};
use nn_core::Activation;

use super::formulas::Objective;
use super::fused;
use crate::device::Limits;
use crate::layout::Layout;
use crate::network::with_element;
use crate::plan::{Arithmetic, Job, Plan, THREADS};

const HOPPER: Limits = Limits { shared_bytes: 227 << 10, processors: 132 };

fn source<E: Float>(job: Job, plan: Plan) -> String {
    let settings = KernelSettings::default().cube_dim(CubeDim::new_1d(THREADS as u32));
    let mut builder = KernelBuilder::default();
    builder.runtime_properties(CudaRuntime::target_properties());
    AddressType::U64.register(&mut builder.scope);
    macro_rules! array {
        ($access:ident) => {
            <Array<_> as LaunchArg>::$access(&ArrayCompilationArg { inplace: None }, &mut builder)
        };
    }
    let [start, end] = [(); 2].map(|()| <usize as LaunchArg>::expand(&(), &mut builder));
    let (x, weights, parameters) = (array!(expand), array!(expand), array!(expand));
    if job == Job::Training {
        let (t, order, sums) = (array!(expand), array!(expand), array!(expand_output));
        let (scope, loss) = (&mut builder.scope, Objective::CrossEntropy);
        fused::gradient::expand::<E>(
            scope, x, t, order, weights, parameters, sums, start, end, loss, plan,
        );
    } else {
        let (y, receipt, scope) =
            (array!(expand_output), array!(expand_output), &mut builder.scope);
        fused::predict::expand::<E>(scope, x, weights, parameters, y, receipt, start, end, plan);
    }
    let (kernel, mode) = (builder.build(settings.kernel_name("fused")), ExecutionMode::Unchecked);
    let compiled = CudaCompiler::default().compile(
        kernel,
        &Default::default(),
        mode,
        AddressType::U64.unsigned_type(),
    );
    compiled.expect("cubecl can express the kernel").to_string()
}

#[test]
fn every_arithmetic_compiles_to_its_instructions() {
    let layout = Layout::new(&[30, 128, 64, 10]);
    let activations = [Activation::Relu, Activation::Silu, Activation::Softmax];
    for (arithmetic, instruction) in [
        (Arithmetic::Plain, "fma.rn.f32"),
        (Arithmetic::Split, "m16n8k8.row.col.f32.tf32.tf32.f32"),
        (Arithmetic::Half, "m16n8k16.row.col.f32.f16.f16.f32"),
    ] {
        for job in [Job::Training, Job::Prediction] {
            let plan = Plan::new(&layout, &activations, arithmetic, HOPPER, (job, 65_536)).unwrap();
            let headers = [install::include_path(), install::cccl_include_path()];
            let include_paths = headers.map(|path| path.display().to_string()).into();
            let options =
                CompileOptions { arch: Some("compute_90"), include_paths, ..Default::default() };
            let source = with_element!(arithmetic, E => source::<E>(job, plan));
            let ptx =
                compile_ptx_with_opts(source, options).unwrap_or_else(|error| panic!("{error}"));
            assert!(ptx.to_src().contains(instruction), "{arithmetic:?}");
        }
    }
}
