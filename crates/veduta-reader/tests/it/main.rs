mod checkpoints;
mod edits;
mod requests;
mod summaries;
