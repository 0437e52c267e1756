mod pixels;
mod rewards;
mod scorers;
