//! Where each parameter lives on the device.
//!
//! Weights are padded with zeros to whole 16 x 16 tiles, and each tile is stored in the order in
//! which a warp touches it, so that every access is one contiguous read or write.
//!
//! - *Slots* hold the `f32` parameters, their gradients and the optimizer's moments: all weight
//!   tiles as the gradient product leaves them in registers, then the biases, then a tally.
//! - *Packed* weights are what the products read, in the working precision: all tiles arranged
//!   for the forward pass, then all again for the backward pass.

/// The side of a tile.
pub(crate) const TILE: usize = 16;
pub(crate) const TILE_VALUES: usize = TILE * TILE;
/// Threads that compute a tile together.
pub(crate) const WARP: usize = 32;
/// Slots after the biases. The first sums the rows' losses, the second counts the rows, and the
/// rest only round the total up to whole warps.
pub(crate) const TALLY: usize = WARP;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LayerLayout {
    pub inputs: usize,
    pub outputs: usize,
    pub in_tiles: usize,
    pub out_tiles: usize,
    /// The layer's first tile, in the slots and in the packed forward weights.
    pub first_tile: usize,
    /// Its first tile in the packed backward weights.
    pub first_backward_tile: usize,
    /// The slot of its first bias.
    pub bias: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Layout {
    pub layers: Vec<LayerLayout>,
    /// Weight slots come first; there are twice as many packed weights.
    pub weight_slots: usize,
    /// The first slot of the tally.
    pub tally: usize,
}

impl Layout {
    pub fn new(widths: &[usize]) -> Self {
        let tiles = |width: usize| width.div_ceil(TILE);
        let all_tiles: usize = widths.windows(2).map(|pair| tiles(pair[0]) * tiles(pair[1])).sum();
        let (mut layers, mut first_tile, mut bias) = (Vec::new(), 0, all_tiles * TILE_VALUES);
        for pair in widths.windows(2) {
            let (in_tiles, out_tiles) = (tiles(pair[0]), tiles(pair[1]));
            layers.push(LayerLayout {
                inputs: pair[0],
                outputs: pair[1],
                in_tiles,
                out_tiles,
                first_tile,
                first_backward_tile: all_tiles + first_tile,
                bias,
            });
            first_tile += in_tiles * out_tiles;
            bias += out_tiles * TILE;
        }
        Self { layers, weight_slots: all_tiles * TILE_VALUES, tally: bias.next_multiple_of(WARP) }
    }

    pub fn slots(&self) -> usize {
        self.tally + TALLY
    }

    /// The slot of each of a network's parameters, in nn-core's order.
    pub fn parameter_slots(&self) -> impl Iterator<Item = usize> {
        self.layers.iter().flat_map(|layer| {
            let weights = (0..layer.inputs).flat_map(|i| (0..layer.outputs).map(move |j| (i, j)));
            weights.map(|(i, j)| layer.slot(i, j)).chain(layer.bias..layer.bias + layer.outputs)
        })
    }

    /// For each weight slot, its two places among the packed weights.
    pub fn packed_places(&self) -> Vec<[u32; 2]> {
        let mut places = vec![[0; 2]; self.weight_slots];
        for layer in &self.layers {
            for i in 0..layer.in_tiles * TILE {
                for j in 0..layer.out_tiles * TILE {
                    let forward = packed(layer.first_tile, layer.in_tiles, j, i);
                    let backward = packed(layer.first_backward_tile, layer.out_tiles, i, j);
                    places[layer.slot(i, j)] = [forward as u32, backward as u32];
                }
            }
        }
        places
    }
}

impl LayerLayout {
    pub fn weight_slots(&self) -> usize {
        self.in_tiles * self.out_tiles * TILE_VALUES
    }

    /// The slot of the weight from input `i` to output `j`. Both factors of the gradient are read
    /// by columns, which puts the even ones in a tile's first half and the odd in its second.
    fn slot(&self, i: usize, j: usize) -> usize {
        let tile = self.first_tile + i / TILE * self.out_tiles + j / TILE;
        let (i, j) = (i % TILE, j % TILE);
        let lane = i / 2 * 4 + j / 4;
        tile * TILE_VALUES + (j % 2 * WARP + lane) * 4 + i % 2 * 2 + j / 2 % 2
    }
}

/// The place of a line's `term`th value, in a packed matrix whose lines are `steps` tiles long.
fn packed(first_tile: usize, steps: usize, line: usize, term: usize) -> usize {
    let tile = first_tile + line / TILE * steps + term / TILE;
    let (line, pair) = (line % TILE, term % TILE / 2);
    let lane = line % 8 * 4 + pair % 4;
    tile * TILE_VALUES + (line / 8 * WARP + lane) * 4 + pair / 4 * 2 + term % 2
}
