//! Multiplies a few rows by a panel of weights, once for each set of vector instructions.

#[cfg(target_arch = "x86_64")]
pub use self::x86::{avx2, avx512};

pub const LANES: usize = 16;
/// The sums of a tile fill the registers of AVX-512.
pub const TILE_ROWS: usize = 6;
pub const TILE_COLUMNS: usize = 4 * LANES;

/// Two neighbouring values of a row, which one instruction multiplies and adds.
pub type Pair = [i16; 2];
pub type Tile = [[i32; TILE_COLUMNS]; TILE_ROWS];
/// Takes [`TILE_ROWS`] rows, and four strips of steps that are each as long as a row.
pub type Kernel = fn(&[Pair], &[Step], &mut Tile);

/// The weights that one pair of inputs has in [`LANES`] outputs.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub struct Step(pub [Pair; LANES]);

pub fn portable(rows: &[Pair], steps: &[Step], tile: &mut Tile) {
    let depth = rows.len() / TILE_ROWS;
    for (strip, steps) in steps.chunks_exact(depth).enumerate() {
        for (row, sums) in rows.chunks_exact(depth).zip(tile.iter_mut()) {
            let mut lanes = [[0; 2]; LANES];
            for (pair, step) in row.iter().zip(steps) {
                for (sums, weights) in lanes.iter_mut().zip(&step.0) {
                    sums[0] += i32::from(pair[0]) * i32::from(weights[0]);
                    sums[1] += i32::from(pair[1]) * i32::from(weights[1]);
                }
            }
            sums.as_chunks_mut().0[strip] = lanes.map(|[even, odd]| even + odd);
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::{
        __m256i, __m512i, _mm256_add_epi32, _mm256_madd_epi16, _mm256_set1_epi32, _mm256_setzero_si256,
        _mm512_dpwssd_epi32, _mm512_set1_epi32, _mm512_setzero_si512,
    };
    use std::array::from_fn;
    use std::mem::transmute;

    use super::{Kernel, LANES, Pair, Step, TILE_ROWS, Tile};

    pub fn avx512() -> Option<Kernel> {
        let is_there = is_x86_feature_detected!("avx512bw") && is_x86_feature_detected!("avx512vnni");
        // SAFETY: the processor has the instructions.
        is_there.then_some(|rows, steps, tile| unsafe { with_avx512(rows, steps, tile) })
    }

    pub fn avx2() -> Option<Kernel> {
        // SAFETY: the processor has the instructions.
        is_x86_feature_detected!("avx2").then_some(|rows, steps, tile| unsafe { with_avx2(rows, steps, tile) })
    }

    /// Slices of one known length, so that the loops over them check no bounds.
    #[inline(always)]
    fn parts<T, const COUNT: usize>(all: &[T], length: usize) -> [&[T]; COUNT] {
        let mut parts = [&all[..length]; COUNT];
        for (index, part) in parts.iter_mut().enumerate() {
            *part = &all[index * length..][..length];
        }
        parts
    }

    #[inline(always)]
    fn as_lane(pair: &Pair) -> i32 {
        // SAFETY: both are four bytes of plain integers.
        unsafe { transmute::<Pair, i32>(*pair) }
    }

    #[target_feature(enable = "avx512f,avx512vnni")]
    fn with_avx512(rows: &[Pair], steps: &[Step], tile: &mut Tile) {
        let depth = rows.len() / TILE_ROWS;
        let (rows, strips) = (parts::<_, TILE_ROWS>(rows, depth), parts::<_, 4>(steps, depth));
        let mut sums = [[_mm512_setzero_si512(); 4]; TILE_ROWS];
        for index in 0..depth {
            // SAFETY: both are 64 bytes of plain integers.
            let weights: [__m512i; 4] = from_fn(|strip| unsafe { transmute::<Step, __m512i>(strips[strip][index]) });
            for (sums, row) in sums.iter_mut().zip(rows) {
                let pair = _mm512_set1_epi32(as_lane(&row[index]));
                for (sum, weights) in sums.iter_mut().zip(weights) {
                    *sum = _mm512_dpwssd_epi32(*sum, pair, weights);
                }
            }
        }
        // SAFETY: both are plain integers, in the same order.
        *tile = unsafe { transmute::<[[__m512i; 4]; TILE_ROWS], Tile>(sums) };
    }

    #[target_feature(enable = "avx2")]
    fn with_avx2(rows: &[Pair], steps: &[Step], tile: &mut Tile) {
        let depth = rows.len() / TILE_ROWS;
        let rows = parts::<_, TILE_ROWS>(rows, depth);
        for (strip, steps) in parts::<_, 4>(steps, depth).into_iter().enumerate() {
            let mut sums = [[_mm256_setzero_si256(); 2]; TILE_ROWS];
            for (index, step) in steps[..depth].iter().enumerate() {
                // SAFETY: both are 64 bytes of plain integers.
                let weights = unsafe { transmute::<Step, [__m256i; 2]>(*step) };
                for (sums, row) in sums.iter_mut().zip(rows) {
                    let pair = _mm256_set1_epi32(as_lane(&row[index]));
                    for (sum, weights) in sums.iter_mut().zip(weights) {
                        *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(pair, weights));
                    }
                }
            }
            for (row, sums) in tile.iter_mut().zip(sums) {
                // SAFETY: both are plain integers, in the same order.
                row.as_chunks_mut().0[strip] = unsafe { transmute::<[__m256i; 2], [i32; LANES]>(sums) };
            }
        }
    }
}
