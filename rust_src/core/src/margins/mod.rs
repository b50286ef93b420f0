//! One variable at a time: ranks, quantiles and tail fits.

pub mod copula;
pub mod gpd;
pub mod hill;
pub mod marginal;
pub mod marks;
pub mod quantile;
pub mod rank;
pub mod repeats;
pub mod ruler;
pub mod sort;
pub mod tail;
pub mod top;
