mod pixels;
mod recordings;
mod rewards;
mod scorers;
