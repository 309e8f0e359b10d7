package hamilton

func trace(*warmup, float64, int) {}
