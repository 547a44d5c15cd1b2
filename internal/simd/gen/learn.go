package main

func (s *isa) learn() {}
