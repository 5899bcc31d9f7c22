ctypedef const unsigned char[:] EndView
ctypedef const float[:] ScoreView
